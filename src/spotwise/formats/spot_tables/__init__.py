"""Other programs' tables of measured spots."""

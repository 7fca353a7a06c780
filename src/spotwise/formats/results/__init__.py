"""The files that spotwise writes and reads back."""

"""The numbers and words of each part of the report."""

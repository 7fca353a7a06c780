"""Gene-by-sample matrices."""

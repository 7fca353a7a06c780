"""What was printed where."""

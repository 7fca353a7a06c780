"""Pictures: charts for a paper, and scans with their grids."""

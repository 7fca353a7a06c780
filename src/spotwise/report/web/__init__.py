"""The HTML page, its templates and its scripts."""

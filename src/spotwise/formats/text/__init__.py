"""Text tables and the bytes under them, read as people save them and written whole."""

"""Scanners' image files."""

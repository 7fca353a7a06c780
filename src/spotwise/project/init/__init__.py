"""Draft a project from what a folder holds."""

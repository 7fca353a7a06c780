"""A project: its config, its sample sheet and what they ask for."""

"""What several commands share: their flags, and reading and preparing their inputs."""

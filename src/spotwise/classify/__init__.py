"""Learning known labels of samples or genes."""

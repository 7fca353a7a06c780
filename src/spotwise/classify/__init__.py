"""Learn the known classes of samples or genes, and predict the rest."""

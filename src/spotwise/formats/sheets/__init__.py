"""The small tables that users write: samples, corrections and labels."""

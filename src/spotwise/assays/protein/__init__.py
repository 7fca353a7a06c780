"""Protein arrays: hits against negative controls, and dilution series to one level a sample."""

"""The other questions that arrays answer, each a module over the stages."""

"""The Gene Ontology, its annotations and other gene sets."""

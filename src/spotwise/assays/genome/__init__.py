"""What the assays along a genome share."""

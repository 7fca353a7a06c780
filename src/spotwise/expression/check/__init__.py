"""Check each slide, alone and against the others, and decide which are used."""

"""Array CGH: ratios along the genome to segments, gains, losses and copy numbers."""

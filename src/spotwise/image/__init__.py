"""From pixels to a table of spots: grid, segment, quantify.

The ratio beside each compiled kernel is from `python -m benchmarks kernels`.
"""

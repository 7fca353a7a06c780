"""Array CGH: ratios along the genome to segments, gains, losses and copy numbers."""

from spotwise.assays.copy_number.calls import CopyNumbers, call_copy_numbers

__all__ = ["CopyNumbers", "call_copy_numbers"]

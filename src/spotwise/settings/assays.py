"""Settings of the other assays, and of classification."""

from typing import Literal, get_args

OtherAssay = Literal[
    "genotype", "copy_number", "chip", "splicing", "protein", "sage", "fingerprint"
]
AssayName = Literal["expression", OtherAssay]

OTHER_ASSAYS: tuple[str, ...] = get_args(OtherAssay)

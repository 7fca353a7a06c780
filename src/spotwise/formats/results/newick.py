"""Trees in Newick format."""

import re
from collections.abc import Sequence
from pathlib import Path

from spotwise.formats.text.output import DIGITS, atomic
from spotwise.model import Dendrogram

_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")


def write_newick(dendrogram: Dendrogram, names: Sequence[str], path: Path) -> None:
    """`names` are those of the whole matrix. A branch is as long as its ends differ in height."""
    leaves, branches = dendrogram.leaves.tolist(), dendrogram.branches
    heights = [0.0] * len(leaves) + [height for _, _, height in branches]
    # A stack, since a chain of genes is deeper than Python may recurse.
    todo: list[int | str] = [";\n", len(heights) - 1]
    words = []
    while todo:
        node = todo.pop()
        if isinstance(node, str):
            words.append(node)
        elif node < len(leaves):
            words.append(_label(names[leaves[node]]))
        else:
            left, right, height = branches[node - len(leaves)]
            words.append("(")
            todo += f":{height - heights[right]:.{DIGITS}g})", right
            todo += f":{height - heights[left]:.{DIGITS}g},", left
    with atomic(path) as scratch:
        scratch.write_text("".join(words), encoding="utf-8")


def _label(name: str) -> str:
    """Outside quotes, Newick reads `_` as a space."""
    return name if _PLAIN.fullmatch(name) else "'" + " ".join(name.replace("'", "''").split()) + "'"

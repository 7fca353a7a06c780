"""Tables in the compact form that the page unpacks when it needs them (scripts/parts.js).

A pack is deflated. It holds a line of JSON and then each array of numbers in turn, as whole
multiples of a step. Their four bytes lie in four planes, most of which deflate to nothing.
"""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_LARGEST = 2**29


@dataclass(frozen=True)
class Numbers:
    values: ArrayLike
    """NaN is missing."""
    step: float = 1
    """The precision that is kept."""
    smooth: bool = False
    """Whether neighbours are alike, so that their differences are smaller to store."""


def pack(**items: Any) -> bytes:
    """Each item is `Numbers`, or anything that JSON holds."""
    plain, arrays, planes = {}, [], []
    for name, item in items.items():
        if not isinstance(item, Numbers):
            plain[name] = item
            continue
        steps = np.asarray(item.values, float).ravel() / item.step
        known = np.isfinite(steps)
        whole = np.rint(steps[known].clip(-_LARGEST, _LARGEST - 1)).astype(np.int32)
        if item.smooth:
            whole = np.diff(whole, prepend=np.int32(0))
        # 0 is missing, and then come 0, -1, 1, -2 and so on.
        codes = np.zeros(len(steps), "<u4")
        codes[known] = ((whole << 1) ^ (whole >> 31)) + 1
        arrays.append((name, len(codes), item.step, item.smooth))
        planes.append(codes.view(np.uint8).reshape(-1, 4).T.tobytes())
    head = json.dumps([plain, arrays], separators=(",", ":"), allow_nan=False).encode()
    return zlib.compress(b"".join([head, b"\n", *planes]), 4)


def unpack(packed: bytes) -> dict[str, Any]:
    head, _, body = zlib.decompress(packed).partition(b"\n")
    plain, arrays = json.loads(head)
    items, start = dict(plain), 0
    for name, length, step, smooth in arrays:
        planes = np.frombuffer(body, np.uint8, 4 * length, start).reshape(4, -1)
        codes = planes.T.copy().view("<u4").ravel().astype(np.int64)
        whole = np.where(codes % 2, codes // 2, -(codes // 2))
        items[name] = np.where(codes, (whole.cumsum() if smooth else whole) * step, np.nan)
        start += 4 * length
    return items


def listed(values: ArrayLike, digits: int = 3) -> Any:
    """Rounded, as nested lists in which None is missing."""
    array = np.round(np.asarray(values, float), digits) + 0.0
    return np.where(np.isfinite(array), array.astype(object), np.array(None)).tolist()

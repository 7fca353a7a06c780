"""What all matplotlib figures share: their style, their labels and how they are saved."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axis import Axis, XAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from PIL import Image

PALETTE = {
    "ink": "#3b4652",
    "faint": "#9aa4ae",
    "line": "#0072b2",
    "trend": "#e69f00",
    "up": "#c0392b",
    "down": "#2166ac",
    "red": "#d55e00",
    "green": "#009e73",
    "missing": "#999999",
}
# Paul Tol's muted scheme, whose colours stay distinct with each kind of colour blindness.
SERIES = ("#332288", "#cc6677", "#117733", "#88ccee", "#882255", "#ddcc77", "#44aa99", "#aa4499")
SCALES = {
    "blue_red": ("#08408a", "#4393c3", "#f7f7f7", "#d6604d", "#8e0b25"),
    "green_red": ("#00ff00", "#000000", "#ff0000"),
}
_DPI = 200


@contextmanager
def style() -> Iterator[None]:
    """Figures are made and saved within this, whatever the user's own matplotlibrc says."""
    # Labels are users' text: `$` starts no formula, and the browser, not matplotlib, needs glyphs.
    with warnings.catch_warnings(), mpl.rc_context():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        mpl.rcdefaults()
        mpl.rc("text", parse_math=False)
        mpl.rc("svg", fonttype="none", hashsalt="spotwise")
        mpl.rc("font", size=9)
        mpl.rc("axes", titlelocation="left", titlesize=10, titley=1)
        mpl.rc("axes.spines", top=False, right=False)
        mpl.rc("legend", frameon=False)
        yield


def as_svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", dpi=_DPI, metadata={"Date": None, "Creator": None})
    return buffer.getvalue()


def as_pixels(figure: Figure) -> Image.Image:
    figure.set_dpi(_DPI)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def as_png(picture: Image.Image) -> bytes:
    """Unlike drawing, this releases the GIL."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG", dpi=(_DPI, _DPI), compress_level=2)
    return buffer.getvalue()


def colour_scale(name: str) -> Colormap:
    colours = LinearSegmentedColormap.from_list(name, SCALES[name])
    return colours.with_extremes(bad=PALETTE["missing"])


def shortened(name: str, length: int) -> str:
    """Names of samples tend to differ at their ends, so a long one loses its middle."""
    text, half = "".join(filter(str.isprintable, name)), length // 2
    return text if len(text) <= length + 1 else f"{text[:half]}…{text[-half:]}"


def label_samples(axis: Axis, samples: Sequence[str], *, most: int, room: int) -> None:
    """Name at most `most` samples, upright if they fit into `room` characters."""
    places = range(0, len(samples), -(-len(samples) // most))
    labels = [shortened(samples[place], 22) for place in places]
    crowded = isinstance(axis, XAxis) and len(labels) * max(map(len, labels)) > room
    axis.set_ticks(places, labels, size=8, rotation=90 if crowded else 0)

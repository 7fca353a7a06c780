"""The best attempt at a grid that was refused, on axes from which a pin can be read."""

import numpy as np
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from spotwise.model import Array, Grid

_LONGEST = 2400
"""The longer side of the figure, in its own pixels."""
_MOST_CIRCLES, _MOST_LABELS = 60_000, 400


def draw_attempt(image: Array, grid: Grid | None) -> Figure:
    """Draw a scan with its pixel coordinates, and on it the positions and block numbers of a grid.

    Parameters
    ----------
    image
        The scan in grey, with bright spots.
    grid
        None if nothing fitted.
    """
    height, width = image.shape
    step = 1 + max(height, width) // _LONGEST
    small = image[::step, ::step].astype(np.float32)
    glass, top = np.quantile(small, (0.3, 0.999))
    # Faint spots must show beside a label that is a hundred times as bright.
    shown = np.arcsinh(
        (small - glass) / max(np.median(np.abs(small - glass)), (top - glass) / 1000, 1)
    )
    size = np.array([width, height]) * min(_LONGEST / max(height, width), 4) / 100
    figure = Figure(figsize=size + 1, dpi=100, layout="constrained")
    axes = figure.subplots()
    edges = (-0.5, small.shape[1] * step - 0.5, small.shape[0] * step - 0.5, -0.5)
    axes.imshow(shown, cmap="gray", extent=edges, vmin=-1)
    axes.set(xlabel="x (pixels)", ylabel="y (pixels)", autoscale_on=False)
    axes.locator_params(nbins=20)
    axes.minorticks_on()
    axes.grid(color="cyan", alpha=0.25, linewidth=0.5)
    if grid is not None:
        xy = grid.spots.select("x", "y").head(_MOST_CIRCLES).to_numpy()
        style = {"facecolors": "none", "edgecolors": "darkorange", "linewidths": 0.6}
        side = 0.7 * grid.spacing
        axes.add_collection(
            EllipseCollection(
                side, side, 0, units="xy", offsets=xy, offset_transform=axes.transData, **style
            )
        )
        for block, x, y in grid.blocks.select("block", "x", "y").head(_MOST_LABELS).rows():
            axes.text(x, y - side / 2, str(block), color="yellow", va="bottom", clip_on=True)
    return figure

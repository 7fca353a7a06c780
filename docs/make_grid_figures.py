"""Draw the figures of docs/grid.md from a simulated slide: `python docs/make_grid_figures.py`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from spotwise.image.grid.arrays import readings
from spotwise.image.grid.blobs import grey
from spotwise.image.grid.orientation import orientation
from spotwise.image.grid.score import score
from spotwise.image.grid.search import Search
from spotwise.image.picture import prepare
from spotwise.settings.image import ScanSettings
from spotwise.simulate.hard import HARD_CONDITIONS
from spotwise.simulate.slide import simulate_slide

FOLDER = Path(__file__).parent / "grid"


def main() -> None:
    faults = {"drift_y": 0.2, "distortion": 0.5, "rotation": 2.0, "blank": 0.3, "dust": 0.08}
    slide = simulate_slide(replace(HARD_CONDITIONS["lettered"], **faults), 1)
    picture = prepare(slide.scan, ScanSettings())
    upright = orientation(slide.scan.shape, 0, mirror=False)
    fit = Search(picture).best(readings(slide.layout, (1, 1), None), upright)
    placement, field, sites = fit.placement, fit.placement.field, fit.placement.sites
    image = np.log(grey(picture).astype(float))

    axes = new_axes("1. Blobs, by presence", image)
    axes.scatter(*field.blobs.xy.T, c=field.presence, s=5, cmap="plasma", vmin=0, vmax=1)
    save(axes, "blobs")

    axes = new_axes("2. Vectors between blobs, in pixels")
    start, end, clear = field.blobs.pairs(3.5 * placement.lattice.spacing, 30)
    axes.scatter(*(end - start).T, s=1, c="black", alpha=0.25 * clear, linewidths=0)
    save(axes, "lattice")

    axes = new_axes("3. Lines of whole steps", image)
    x, y = (np.arange(low, high) for low, high in field.bounds.T)
    mesh = field.distortion.pixels(np.stack(np.meshgrid(x, y), axis=-1))
    for lines in (mesh[::2].transpose(2, 1, 0), mesh[:, ::2].transpose(2, 0, 1)):
        axes.plot(*lines, color="cyan", linewidth=0.4)
    save(axes, "distortion")

    axes = new_axes("4. Rough places, in steps")
    axes.scatter(*field.steps.T, s=4 * field.presence, c="black", linewidths=0)
    for origin, shape in zip(placement.start.origins, sites.shapes, strict=True):
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
        axes.plot(*(origin - 0.5 + corners * shape).T, color="darkorange", linewidth=1)
    axes.invert_yaxis()
    save(axes, "rough")

    axes = new_axes("5. Score lost by a shift, in steps")
    counts, chance, reach = placement.match.counts(), placement.match.chance, range(-2, 3)
    scores = np.array(
        [[score(sites.within(counts, (x, y)), sites, chance) for x in reach] for y in reach]
    )
    axes.imshow(scores, cmap="Oranges", extent=(-2.5, 2.5, 2.5, -2.5), alpha=0.6)
    for (row, column), value in np.ndenumerate(scores.max() - scores):
        axes.text(column - 2, row - 2, f"{value:.0f}", ha="center", va="center", size=8)
    save(axes, "score")

    axes = new_axes("6. Sites, and what is left out", image)
    axes.scatter(*fit.xy.reshape(-1, 2).T, s=2, c="lime", linewidths=0)
    axes.scatter(*field.blobs.xy[fit.judgement.left_out].T, s=6, c="magenta", linewidths=0)
    save(axes, "judged")


def new_axes(title: str, image: np.ndarray | None = None) -> Axes:
    axes = Figure(figsize=(3.6, 3), dpi=100, layout="constrained").subplots()
    axes.set_title(title, size=9)
    axes.set_aspect("equal")
    axes.tick_params(labelsize=7)
    if image is not None:
        axes.imshow(image, cmap="gray", vmax=np.quantile(image, 0.92))
        axes.set(xticks=[], yticks=[], autoscale_on=False)
    return axes


def save(axes: Axes, name: str) -> None:
    """With few colours, which makes the file a third of the size."""
    FOLDER.mkdir(exist_ok=True)
    axes.figure.savefig(path := FOLDER / f"{name}.png")
    Image.open(path).convert("RGB").quantize(48, Image.Quantize.FASTOCTREE).save(path)


if __name__ == "__main__":
    main()

"""Saves figures as SVG and PNG, and turns those that the page shows into images."""

import base64
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from matplotlib.figure import Figure

from spotwise.report.figures.drawing import as_pixels, as_png, as_svg

Save = Callable[[str, bytes], None]
"""Takes a figure's file name and its content."""

_LARGEST_SVG = 400_000


class FigureSaver:
    """Compresses each PNG in a second thread while the next figure is drawn.

    Parameters
    ----------
    save
        None if no files are wanted. It is called in the caller's own thread.
    thread
        The executor that compresses.
    """

    def __init__(self, save: Save | None, thread: ThreadPoolExecutor) -> None:
        self._save, self._thread = save, thread
        self._pngs: dict[str, Future[bytes]] = {}
        self.names: list[str] = []
        """Of the figures that were saved."""

    def to_folder(self, name: str, draw: Callable[[], Figure]) -> None:
        """Save a figure of which the page draws its own, interactive version."""
        if self._save:
            self._render(name, draw())

    def to_page(self, name: str, figure: Figure) -> str:
        """Save a figure, and return it as the source of an image."""
        svg, pending = self._render(name, figure)
        kind, content = "svg+xml", svg
        if pending and len(svg) > _LARGEST_SVG and len(png := pending.result()) < len(svg):
            kind, content = "png", png
        return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

    def finish(self) -> None:
        """Save the PNG files."""
        for name, png in self._pngs.items():
            assert self._save
            self._save(f"{name}.png", png.result())

    def _render(self, name: str, figure: Figure) -> tuple[bytes, Future[bytes] | None]:
        svg = as_svg(figure)
        if not self._save and len(svg) <= _LARGEST_SVG:
            return svg, None
        figure.set_layout_engine("none")
        png = self._thread.submit(as_png, as_pixels(figure))
        if self._save:
            self._save(f"{name}.svg", svg)
            self._pngs[name] = png
            self.names.append(name)
        return svg, png


@contextmanager
def saving_figures(save: Save | None) -> Iterator[FigureSaver]:
    """All files have been handed to `save` when the block ends."""
    with ThreadPoolExecutor(1) as thread:
        saver = FigureSaver(save, thread)
        yield saver
        saver.finish()

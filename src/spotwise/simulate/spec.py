"""What a simulated slide is like, and the named conditions that tests and benchmarks use."""

from dataclasses import dataclass
from itertools import cycle, islice
from typing import Literal

WAVELENGTHS = {"red": 635, "green": 532, "blue": 488, "yellow": 594}
PIXEL_SIZE = 10.0
"""In µm."""


@dataclass(frozen=True, kw_only=True)
class SlideSpec:
    """Lengths are pixels unless stated. Intensities are those of a 16-bit scanner, and are
    rescaled to `bits` at the end. A `spread` is the standard deviation of a natural logarithm."""

    # What the layout asks for.
    block_rows: int = 4
    block_columns: int = 4
    rows: int = 16
    columns: int = 18
    group_rows: tuple[int, ...] = ()
    """Rows of spots in each row of blocks, in turn, where some have fewer than `rows`."""
    array_rows: int = 1
    array_columns: int = 1
    """Each array has all the blocks above. Blocks are numbered array by array."""
    pitch_x: float = 15.0
    pitch_y: float = 15.0
    diameter: float = 9.0
    stagger: Literal["rows+", "rows-", "columns+", "columns-"] | None = None
    """Even rows move right (+) or left, or even columns down (+) or up, by half a pitch."""
    block_gap: float = 2.4
    array_gap: float = 8.0
    """Pitches added to the ordinary step between the spots on either side of a gap."""
    margin: float = 4.0
    """Pitches between the outermost spots and the picture's edge."""
    empty: float = 0.02
    """Share of positions, at random, that are not printed. The layout lists them as empty."""
    last_row_missing: int = 0
    """Positions at the end of each block's last row that are not printed."""
    unprinted_rows: tuple[int, ...] = ()
    """Rows left out of each block, from 1; -1 is the last."""
    unprinted_listed: bool = True
    """Whether the layout lists the unprinted rows and row ends as empty, or as genes."""
    landmarks: bool = False
    """Bright controls in three corners of each block."""
    landmark_frame: bool = False
    """Bright controls at every third position of each block's border, and around its corners."""
    landmark_rows: tuple[int, ...] = ()
    """Rows that are empty but for a bright control at each end."""
    replicates: int = 1
    """Neighbours along a row that hold the same gene."""
    duplicate_blocks: bool = False
    """Every block holds the genes of the first."""

    # What the printer does.
    rotation: float = 0.2
    """Degrees clockwise."""
    scale: float = 1.0
    """True distances over those in the layout."""
    displacement: float = 0.15
    """The farthest, in pitches along each axis, that a block lies from its place."""
    jitter: float = 0.045
    """Standard deviation of a spot's position along each axis, in pitches."""
    drift_x: float = 0.0
    drift_y: float = 0.0
    """How much longer a block's last step is than its first, as a share. The layout has the
    mean pitch."""
    distortion: float = 0.0
    """The farthest, in pitches along each axis, that a smooth warp of the print moves a spot."""
    landmark_offset: float = 0.0
    """The farthest, in pitches, that a control of `landmark_rows` lies off the lattice."""
    diameter_spread: float = 0.2
    ellipticity: float = 0.06
    """Spread of the ratio of a spot's axes."""
    texture: float = 0.2
    """Spread of the density of probe within a spot, which all dyes share."""
    dye_texture: float = 0.04
    doughnuts: float = 0.05
    """Share of spots that dried as a ring."""

    # The hybridisation.
    channels: int = 2
    brightness: float = 1500.0
    """The median spot's mean intensity above the background."""
    brightness_spread: float = 1.1
    log2_ratio_sd: float = 0.7
    blank: float = 0.03
    """Share of genes that bind nothing. The layout does not know them."""
    blank_rows: tuple[int, ...] = ()
    blank_columns: tuple[int, ...] = ()
    """Lines of each block whose genes bind nothing, from 1; -1 is the last."""
    fading: float = 1.0
    """How many times fainter a block's last row is than its first, as in a dilution series."""
    chequerboard: bool = False
    """Every other gene binds nothing, along both rows and columns."""
    background: float = 700.0
    """For dark spots, the level of the bare slide."""
    background_spread: float = 0.2
    mottle: float = 0.01
    """Relative size of the background's grain, a few pixels across and shared by the dyes."""
    blotches: float = 0.0
    """Spread of the background's texture at the scale of a spot, as on a membrane."""
    well: float = 0.0
    """The share of the background that is missing outside a circle around the spots."""
    dust: float = 0.005
    scratches: float = 0.0
    smears: float = 0.0
    bubbles: float = 0.0
    fibres: float = 0.0
    stray_spots: float = 0.0
    """Each is a number per spot."""
    label: bool = False
    """A barcode below the blocks, and the slide's glowing edge beside them."""
    lettering: bool = False
    """A serial number and a barcode to the right of the blocks."""
    reference_spots: int = 0
    """Bright spots to the left and right of the blocks, which the layout does not list."""

    # The scanner.
    dark: bool = False
    dye_shift_x: float = 0.2
    dye_shift_y: float = -0.1
    """Where the last channel lies relative to the first. Others lie evenly between."""
    blur: float = 0.6
    """Standard deviation of the optics' Gaussian."""
    halo: float = 0.0
    """Light scattered around each spot, as a share of the spot's own and in addition to it."""
    halo_width: float = 0.5
    """Standard deviation of the halo's Gaussian, in pitches."""
    stripes: float = 0.0
    """Spread of the background from one line of pixels to the next."""
    gain: float = 25.0
    """Counts per photon: the variance of shot noise over the intensity."""
    read_noise: float = 15.0
    multiplicative_noise: float = 0.04
    bits: int = 16
    clip: int | None = None
    """The value at which pixels saturate, if lower than `bits` allows."""
    black_level: float = 0.0
    """Taken from every pixel, so that a background below it is clipped to 0."""
    jpeg_quality: int | None = None
    """From 1 to 100: the pixels are those of a JPEG. It needs 8 bits and up to three channels."""

    def __post_init__(self) -> None:
        if not 1 <= self.channels <= len(WAVELENGTHS):
            raise ValueError(f"a scan has 1 to {len(WAVELENGTHS)} channels, not {self.channels}")
        if not 1 <= self.bits <= 32:
            raise ValueError(f"a pixel has 1 to 32 bits, not {self.bits}")
        if self.jpeg_quality and (self.bits != 8 or self.channels > 3):
            raise ValueError("a JPEG has 8 bits and at most three channels")
        for name, lines, count in (
            ("rows", self.unprinted_rows + self.blank_rows + self.landmark_rows, self.rows),
            ("rows", self.group_rows, self.rows),
            ("columns", self.blank_columns, self.columns),
        ):
            if not all(1 <= abs(line) <= count for line in lines):
                raise ValueError(f"{name} {lines} are not all in a block of {count}")

    @property
    def heights(self) -> tuple[int, ...]:
        """Rows of spots in each row of an array's blocks."""
        return tuple(islice(cycle(self.group_rows or (self.rows,)), self.block_rows))

    @property
    def blocks(self) -> int:
        return self.array_rows * self.array_columns * self.block_rows * self.block_columns

    @property
    def spots(self) -> int:
        return self.blocks // self.block_rows * sum(self.heights) * self.columns

    @property
    def pitch(self) -> float:
        return min(self.pitch_x, self.pitch_y)

    @property
    def channel_names(self) -> tuple[str, ...]:
        return ("signal",) if self.channels == 1 else tuple(WAVELENGTHS)[: self.channels]

    @property
    def full_scale(self) -> int:
        return (1 << self.bits) - 1

    @property
    def unit(self) -> float:
        """Stored counts per count of a 16-bit scanner."""
        return self.full_scale / 65535


CONDITIONS: dict[str, SlideSpec] = {
    "plain": SlideSpec(),
    "tilted": SlideSpec(rotation=5.0, scale=1.02),
    "displaced": SlideSpec(displacement=1.0),
    "short_last_row": SlideSpec(last_row_missing=13, unprinted_listed=False),
    "faint": SlideSpec(brightness=250.0, brightness_spread=0.9),
    "sparse": SlideSpec(blank=0.9, empty=0.1, landmarks=True),
    "dirty": SlideSpec(dust=0.15, scratches=0.002, smears=0.002, bubbles=0.0007),
    "doughnuts": SlideSpec(doughnuts=0.9, diameter=10.0),
    "dyes_apart": SlideSpec(dye_shift_x=2.6, dye_shift_y=-1.5),
    "saturated": SlideSpec(brightness=20000.0, brightness_spread=0.9, clip=60000),
    "crowded": SlideSpec(
        pitch_x=11.0,
        pitch_y=11.0,
        diameter=10.0,
        diameter_spread=0.12,
        block_gap=0.3,
        displacement=0.08,
    ),
    "orange": SlideSpec(stagger="rows+", pitch_y=13.0),
    "labelled": SlideSpec(label=True),
    "dark": SlideSpec(
        channels=1,
        dark=True,
        brightness=6000.0,
        background=56000.0,
        background_spread=0.02,
        mottle=0.004,
        gain=1.0,
        multiplicative_noise=0.008,
    ),
}

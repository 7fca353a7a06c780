"""Failed dye channels, whose ratios would only reflect the other channel's brightness."""

from collections.abc import Iterator, Sequence

import numpy as np

from spotwise.expression.check.finding import Finding
from spotwise.expression.check.pattern import ALIKE, TIGHT, surely_exceeds
from spotwise.expression.check.survey import Survey

_DARKER = 0.25
"""How much more of the genes a failed channel must have lost than a sound one."""
_DYES = {"red": "red (Cy5)", "green": "green (Cy3)"}
_REMEDY = "Check the labelling and the scan of that dye."


def dead_channels(surveys: Sequence[Survey]) -> Iterator[Finding]:
    """Find the slides with a dead or weak channel.

    A channel has failed if it shows none of the spots, or has lost most of the genes while the
    other channel and the other slides have not. If all slides lose as many, they are not expressed
    or the background is overstated. The two dyes of a sound slide correlate by 0.7 to 0.99.

    Parameters
    ----------
    surveys
        All slides.
    """
    two = [one for one in surveys if len(one.channels) == 2]
    darkest = [max(channel.dark for channel in one.channels.values()) for one in two]
    usual = np.quantile(darkest, 0.25, method="lower") if len(two) > 1 else 0
    for one in two:
        name, channels = one.slide.name, one.channels
        weak, strong = sorted(channels, key=lambda dye: channels[dye].span)
        faint = channels[weak].span < channels[strong].span / 2
        spots = len(one.print.spots)
        if (
            faint
            and one.dye_correlation < ALIKE
            and surely_exceeds(TIGHT, one.dye_correlation, spots)
        ):
            text = (
                f"Its {_DYES[weak]} channel is dead: it does not show the spots of the {strong} "
                f"one (r = {one.dye_correlation:.2f}). {_REMEDY}"
            )
            yield Finding(name, text, fails=True)
            continue
        dark, lit = sorted(channels, key=lambda dye: -channels[dye].dark)
        lost, other = channels[dark].dark, channels[lit].dark
        if lost - max(other, usual) > _DARKER:
            fails = lost > 0.5
            text = (
                f"Its {_DYES[dark]} channel is {'dead' if fails else 'weak'}: {lost:.0%} of the "
                f"genes are at or under the background, against {other:.0%} in {lit}. {_REMEDY}"
            )
            yield Finding(name, text, fails)

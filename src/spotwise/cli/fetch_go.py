"""`spotwise fetch-go`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from spotwise.cli.flags import Output
from spotwise.steps import fetch_go as step


def fetch_go(
    organism: str,
    /,
    *,
    output: Output,
    refresh: Annotated[bool, Parameter(negative="")] = False,
    cache: Annotated[Path | None, Parameter(env_var="SPOTWISE_CACHE")] = None,
    base_url: Annotated[str, Parameter(env_var="SPOTWISE_GO_URL")] = step.GO_URL,
) -> None:
    """Download the Gene Ontology and an organism's annotations.

    Example: `spotwise fetch-go yeast -o go`

    Parameters
    ----------
    organism
        yeast, human, mouse, fly, worm, zebrafish or arabidopsis.
    output
        The folder for `go-basic.obo` and `ORGANISM.gaf.gz`.
    refresh
        Download even if the cache holds recent copies.
    cache
        Where downloads are kept. Without it, your user's cache folder.
    base_url
        The GO Consortium's release, or a mirror with the same folders.
    """
    step.fetch_go(organism, output=output, refresh=refresh, cache=cache, base_url=base_url)

"""`spotwise fetch-go`."""

import hashlib
import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from platformdirs import user_cache_path

from spotwise.errors import SpotwiseError
from spotwise.formats.go.annotations import read_annotations
from spotwise.formats.go.download import fetch
from spotwise.formats.go.obo import read_obo
from spotwise.formats.text.output import atomic

GAF_NAMES = {
    "yeast": "YEAST-mod",
    "human": "HUMAN-uniprot",
    "mouse": "MOUSE-mod",
    "fly": "DROME-mod",
    "worm": "CAEEL-mod",
    "zebrafish": "DANRE-mod",
    "arabidopsis": "ARATH-mod",
}


def fetch_go(
    organism: str,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    refresh: Annotated[bool, Parameter(negative="")] = False,
    cache: Annotated[Path | None, Parameter(env_var="SPOTWISE_CACHE")] = None,
    base_url: Annotated[
        str, Parameter(env_var="SPOTWISE_GO_URL")
    ] = "https://current.geneontology.org",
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
    organism, base_url = organism.lower(), base_url.rstrip("/")
    if organism not in GAF_NAMES:
        raise SpotwiseError(
            f"`{organism}` is not one of {', '.join(GAF_NAMES)}; for another organism, download "
            "its GAF file from geneontology.org"
        )
    source = hashlib.sha256(base_url.encode()).hexdigest()[:12]
    folder = (cache or user_cache_path("spotwise")) / "go" / source
    obo_url = f"{base_url}/ontology/go-basic.obo"
    gaf_url = f"{base_url}/annotations/gaf/{GAF_NAMES[organism]}.gaf.gz"
    obo = fetch(obo_url, folder / "go-basic.obo", read_obo, refresh=refresh)
    gaf = fetch(gaf_url, folder / f"{organism}.gaf.gz", read_annotations, refresh=refresh)
    with atomic(output / obo.name) as new_obo, atomic(output / gaf.name) as new_gaf:
        shutil.copyfile(obo, new_obo)
        shutil.copyfile(gaf, new_gaf)

"""The step `fetch-go`, from files to files."""

import hashlib
import os
import shutil
from pathlib import Path

from platformdirs import user_cache_path

from spotwise.errors import SpotwiseError
from spotwise.formats.go.annotations import read_annotations
from spotwise.formats.go.download import fetch
from spotwise.formats.go.obo import read_obo
from spotwise.formats.text.output import atomic

GO_URL = "https://current.geneontology.org"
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
    *,
    output: Path,
    refresh: bool = False,
    cache: Path | None = None,
    base_url: str | None = None,
) -> None:
    """Download the Gene Ontology and an organism's annotations.

    `spotwise fetch-go --help` explains the parameters.
    """
    base_url = base_url or os.environ.get("SPOTWISE_GO_URL", GO_URL)
    cache = cache or Path(os.environ.get("SPOTWISE_CACHE") or user_cache_path("spotwise"))
    organism, base_url = organism.lower(), base_url.rstrip("/")
    if organism not in GAF_NAMES:
        raise SpotwiseError(
            f"`{organism}` is not one of {', '.join(GAF_NAMES)}; for another organism, download "
            "its GAF file from geneontology.org"
        )
    source = hashlib.sha256(base_url.encode()).hexdigest()[:12]
    folder = cache / "go" / source
    obo_url = f"{base_url}/ontology/go-basic.obo"
    gaf_url = f"{base_url}/annotations/gaf/{GAF_NAMES[organism]}.gaf.gz"
    obo = fetch(obo_url, folder / "go-basic.obo", read_obo, refresh=refresh)
    gaf = fetch(gaf_url, folder / f"{organism}.gaf.gz", read_annotations, refresh=refresh)
    with atomic(output / obo.name) as new_obo, atomic(output / gaf.name) as new_gaf:
        shutil.copyfile(obo, new_obo)
        shutil.copyfile(gaf, new_gaf)

"""The GO Consortium's current files, through a cache."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

import requests
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from spotwise import __version__
from spotwise.errors import InputError, SpotwiseError
from spotwise.formats.text.encoding import MAX_BYTES
from spotwise.formats.text.output import atomic

log = logging.getLogger(__name__)

FRESH_DAYS = 30
"""The Consortium makes a release about once a month."""
PAUSES: tuple[float, ...] = (1, 4)
"""Seconds before each further attempt."""
_TIMEOUT = 30
_BUSY = {408, 429, 500, 502, 503, 504}
_HEADERS = {"User-Agent": f"spotwise/{__version__}"}
_BY_HAND = "download the files from geneontology.org and name them as `ontology` and `annotations`"


class _TransientError(SpotwiseError):
    """A failure that another attempt may not meet."""


def fetch(url: str, cached: Path, read: Callable[[Path], object], *, refresh: bool) -> Path:
    """Bring `cached` up to date. A download replaces it only if `read` accepts the file."""
    age = (time.time() - cached.stat().st_mtime) / 86_400 if cached.exists() else None
    if age is not None and age < FRESH_DAYS and not refresh:
        log.info(f"Using {cached}, fetched {age:.0f} days ago.")
        return cached
    try:
        with atomic(cached) as scratch:
            _download(url, scratch)
            try:
                read(scratch)
            except InputError as error:
                raise SpotwiseError(
                    f"{url} sent a damaged file or a web page; try again, or {_BY_HAND}"
                ) from error
    except SpotwiseError as error:
        if age is None or refresh:
            raise
        log.warning(f"Using a copy that is {age:.0f} days old, because {error}.")
    return cached


def _download(url: str, path: Path) -> None:
    # urllib3's own retries do not cover a body that breaks off.
    for pause in PAUSES:
        try:
            return _attempt(url, path)
        except _TransientError:
            log.info(f"That failed; trying again in {pause:g} s.")
            time.sleep(pause)
    return _attempt(url, path)


def _attempt(url: str, path: Path) -> None:
    log.info(f"Fetching {url}")
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), DownloadColumn())
    try:
        with requests.get(url, headers=_HEADERS, stream=True, timeout=_TIMEOUT) as response:
            if response.status_code != 200:
                failure = _TransientError if response.status_code in _BUSY else SpotwiseError
                raise failure(
                    f"{url} answered with status {response.status_code}; try later, or {_BY_HAND}"
                )
            size = response.headers.get("Content-Length", "")
            with path.open("wb") as file, Progress(*columns, console=console) as progress:
                task = progress.add_task("", total=int(size) if size.isdecimal() else None)
                for chunk in response.iter_content(2**16):
                    file.write(chunk)
                    progress.update(task, completed=response.raw.tell())
                    if file.tell() > MAX_BYTES:
                        raise SpotwiseError(f"{url} is larger than {MAX_BYTES / 2**30:g} GiB")
    except requests.exceptions.ChunkedEncodingError as error:
        raise _TransientError(f"the download of {url} broke off; try again") from error
    except requests.RequestException as error:
        raise _TransientError(
            f"{url} cannot be reached ({type(error).__name__}). Check the address and this "
            f"computer's connection; to work offline, {_BY_HAND}"
        ) from error

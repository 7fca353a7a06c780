"""DNA sequences: FASTA and FASTQ files, and folders or zip files of a base caller's output."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import dnaio
import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.encoding import MAX_BYTES, MAX_EXPANSION, SMALL, read_text

_SUFFIXES = (".fa", ".fas", ".fasta", ".fna", ".fq", ".fastq", ".seq")
_SCHEMA = dict.fromkeys(("title", "sequence", "quality"), pl.String)
_Record = tuple[str, str, str | None]

# Where a title names its gene: Ensembl, NCBI's CDS files, GENCODE and RefSeq.
_GENES = (
    r"\bgene_symbol:(\S+)",
    r"\bgene[=:]([^\s\];]+)",
    r"^(?:[^|\s]*\|){5}([^|\s]+)\|",
    r"^[NX][MR]_.*\(([^()\s]+)\), ",
    r"^(\S+)",
)


def holds_sequences(path: Path) -> bool:
    """By its name, so that a large file need not be read."""
    return path.is_dir() or _suffix(path.name) in (*_SUFFIXES, ".zip")


def quality_file(path: Path) -> Path | None:
    """Phred's qualities for a FASTA file, if they lie beside it."""
    beside = map(path.with_name, _quality_names(path.name))
    return next(filter(Path.is_file, beside), None)


def read_sequences(path: Path) -> pl.DataFrame:
    """`title`, `sequence` in capitals, and `quality` as in FASTQ or null."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if _is_reads(file.name))
        if sum(file.stat().st_size for file in files if file.is_file()) > MAX_BYTES:
            raise InputError(path, f"its reads pass the limit of {MAX_BYTES / 2**30:g} GiB")
        records = [record for file in files for record in _file(file)]
    else:
        records = list(_archive(path) if _suffix(path.name) == ".zip" else _file(path))
    if not records:
        raise InputError(path, f"holds no sequences; they are read from {', '.join(_SUFFIXES)}")
    bases = pl.col("sequence").str.to_uppercase().str.replace_all("U", "T", literal=True)
    frame = pl.DataFrame(records, _SCHEMA, orient="row").with_columns(bases)
    odd = frame.select("title", letter=pl.col("sequence").str.extract("([^ACGTNRYSWKMBDHVX*.-])"))
    for title, letter in odd.drop_nulls().head(1).rows():
        raise InputError(path, f"`{title[:60]}` holds `{letter}`, which is no base; give DNA")
    return frame


def read_transcripts(path: Path) -> pl.DataFrame:
    """`transcript gene sequence`. Where a title names no gene, the transcript's id stands in."""
    title = pl.col("title")
    transcripts = read_sequences(path).select(
        transcript=title.str.extract(r"^(\S+)"),
        gene=pl.coalesce(map(title.str.extract, _GENES)),
        sequence=pl.col("sequence").str.replace_all("[*.-]", ""),
    )
    if transcripts["transcript"].has_nulls():
        raise InputError(path, "a sequence has no name; write one after each `>`")
    return transcripts.unique(maintain_order=True)


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def _is_reads(name: str) -> bool:
    return _suffix(name) in _SUFFIXES and not PurePosixPath(name).name.startswith(".")


def _quality_names(name: str) -> list[str]:
    plain = name.removesuffix(".gz")
    return [f"{stem}.qual{gz}" for stem in (plain, plain.rsplit(".", 1)[0]) for gz in ("", ".gz")]


def _file(path: Path) -> Iterator[_Record]:
    qualities = quality_file(path)
    return _records(read_text(path), read_text(qualities) if qualities else None, path)


def _archive(path: Path) -> Iterator[_Record]:
    try:
        with zipfile.ZipFile(path) as archive:
            most = min(max(MAX_EXPANSION * path.stat().st_size, SMALL), MAX_BYTES)
            if sum(part.file_size for part in archive.infolist()) > most:
                limit = f"{MAX_EXPANSION} times its size, or {MAX_BYTES / 2**30:g} GiB"
                raise InputError(path, f"unpacks past the limit of {limit}")
            names = set(archive.namelist())
            for name in sorted(filter(_is_reads, names)):
                beside = next(filter(names.__contains__, _quality_names(name)), None)
                qualities = archive.read(beside) if beside else None
                yield from _records(archive.read(name), qualities, path / name)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError, ValueError) as error:
        raise InputError(path, f"cannot be unzipped: {str(error) or 'it is cut short'}") from None


def _records(text: bytes, qualities: bytes | None, path: Path) -> Iterator[_Record]:
    scores = _scores(qualities, path) if qualities else None
    for title, bases, quality in _parse(text, path):
        sequence = bases if bases.isalpha() else re.sub(r"\s", "", bases)
        if scores is not None and quality is None:
            quality = scores.get(title.partition(" ")[0])
            if quality is None or len(quality) != len(sequence):
                problem = (
                    f"`{title[:60]}` has {len(sequence)} bases and {len(quality or '')} scores"
                )
                raise InputError(path, f"{problem}; the .qual file beside it is of other reads")
        yield title, sequence, quality


def _scores(text: bytes, path: Path) -> dict[str, str]:
    try:
        return {
            title.partition(" ")[0]: bytes(min(int(n), 93) + 33 for n in scores.split()).decode()
            for title, scores, _ in _parse(text, path, keep_linebreaks=True)
        }
    except ValueError:
        raise InputError(path, "the .qual file beside it must hold whole numbers") from None


def _parse(text: bytes, path: Path, *, keep_linebreaks: bool = False) -> Iterator[_Record]:
    # dnaio takes only ASCII, and descriptions of genes hold Greek letters.
    text = text if text.isascii() else text.decode(errors="replace").encode("ascii", "replace")
    blank = text[: len(text) - len(text.lstrip())].count(b"\n")
    stream = io.BytesIO(text.strip() + b"\n")
    try:
        with (
            dnaio.FastqReader(stream)
            if text.lstrip().startswith(b"@")
            else dnaio.FastaReader(stream, keep_linebreaks=keep_linebreaks)
        ) as reader:
            for record in reader:
                yield " ".join(record.name.split()), record.sequence, record.qualities
    except dnaio.FileFormatError as error:
        line = None if error.line is None else error.line + blank + 1
        raise InputError(path, f"not FASTA or FASTQ: {error.message}", line=line) from None

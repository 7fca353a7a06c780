"""Tables of genes and GO ids, with titles or without. NCBI's gene2go is one of them."""

import re
from pathlib import Path

import polars as pl

from spotwise.errors import InputError
from spotwise.formats.text.header import split_line, title_key
from spotwise.formats.text.table import Table, read_table

_GO_ID = r"(?i)GO:\d{7}\b"
_ID = ("gene_id", "orf", "systematic_name", "locus", "gene_stable_id", "entry", "gene", "id")
_SYMBOL = ("symbol", "gene_symbol", "gene_name", "gene")
_TERM = ("go_id", "go_ids", "go", "go_term_accession", "term_id", "go_term", "go_terms", "term")
_TITLES = {title_key(title) for title in (*_ID, *_SYMBOL, *_TERM)}
_NOT = r"(?i)(^|\|)NOT($|\||[ _](enables|\w+_\w+)$)"
# Layouts that are published without titles, or lose them to grep.
_UNTITLED = {
    r"\d+\t\d+\tGO:\d{7}\t": ["tax_id", "gene_id", "go_id", "evidence", "qualifier"],
    r"[^\t]+\t[^\t]*\tS\d{9}\t[PFC]\t": ["orf", "symbol", "synonyms", "aspect", "name", "go_id"],
}


def parse_term_table(text: bytes, path: Path) -> pl.DataFrame:
    """The columns of `read_annotations`, and `taxon`. A row may hold several GO ids, or none."""
    table = _titled(text, path)
    terms = _term_columns(table)
    others = [name for name in table.frame.columns if name not in terms]
    gene = next((name for name in map(table.find, (*_ID, *_SYMBOL)) if name in others), None)
    if gene is None and (len(others) == 1 or others[:1] == table.frame.columns[:1]):
        gene = others[0]
    if gene is None:
        raise InputError(path, "it is not clear which column holds the genes; title it `gene`")
    symbol = table.find(_SYMBOL)
    notes = [name for name in others if name not in (gene, symbol)]
    evidence = table.find(("evidence", "evidence_code", "go_term_evidence_code")) or next(
        (name for name in notes if _holds_evidence(table.frame[name])), None
    )
    cited = pl.concat_str(map(pl.col, terms), separator=" ", ignore_nulls=True)
    rows = table.frame.select(
        id=pl.col(gene),
        symbol=table.text(_SYMBOL, optional=True),
        synonyms=table.text(("synonyms", "synonym", "aliases"), optional=True),
        taxon=table.text(("tax_id", "taxon", "taxon_id"), optional=True).str.extract(r"(\d+)"),
        evidence=pl.col(evidence).str.to_uppercase() if evidence else pl.lit(None, pl.String),
        negated=pl.any_horizontal(
            False, *(pl.col(name).str.contains(_NOT).fill_null(False) for name in notes)
        ),
        term=cited.str.to_uppercase().str.extract_all(r"GO:\d*"),
    )
    table.refuse(
        rows["id"].is_null() & (rows["term"].list.len() > 0), table.frame[gene], "names no gene"
    )
    broken = rows["term"].list.eval(pl.element().str.len_bytes() != 10).list.any()
    table.refuse(broken, table.frame[terms[0]], "has a GO id without seven digits; mend it")
    return rows.explode("term").drop_nulls("term")


def _titled(text: bytes, path: Path) -> Table:
    """Read the table under its own titles, or under made-up ones."""
    text = re.sub(rb"(?m)^!.*", b"", text) if b"!" in text else text
    first = re.search(_GO_ID.encode(), text)
    if first is None:
        raise InputError(
            path,
            "has no GO id such as GO:0006412 and no gene sets, so it is not GAF, gene2go, GMT or "
            "a table of genes and terms; `spotwise fetch-go` downloads a GAF file",
        )
    start = text.rfind(b"\n", 0, first.start()) + 1
    count = text.count(b"\n", 0, start)
    row = text[start : first.end() + 2**16].split(b"\n")[0].decode(errors="ignore")
    # The mark before the first GO id: a later one may only part the ids within a cell.
    before = text[start : first.start()].decode() or row
    mark = "\t" if "\t" in row else next((one for one in ";," if one in before), " ")
    if mark == " ":
        text, mark = re.sub(rb"(?m)^ *(\S+) +", rb"\1\t", text), "\t"
    for number, line in enumerate(text.split(b"\n", count)[:count]):
        titles = split_line(line.decode(), mark)
        known = [title for title in titles if title_key(title) in _TITLES]
        if known and sum(map(bool, titles)) > 1:
            rest = text.split(b"\n", number)[-1].lstrip(b"# ")
            return read_table(path, required=known[:1], text=rest, skipped=number)
    titles = next((names for shape, names in _UNTITLED.items() if re.match(shape, row)), [])
    width = pl.read_lines(text)["line"].str.count_matches(mark, literal=True).sort()[-1] + 1
    titles = [*titles, *(f"column_{n + 1}" for n in range(len(titles), width))]
    text = mark.join(titles).encode() + b"\n" + text
    return read_table(path, required=titles[:2], text=text, skipped=-1)


def _term_columns(table: Table) -> list[str]:
    columns = table.frame.columns
    citing = [name for name in columns if table.frame[name].str.contains(_GO_ID).any()]
    for title in _TERM:
        if (name := table.find(title)) in citing:
            return [name]
    if not citing or columns.index(citing[-1]) - columns.index(citing[0]) >= len(citing):
        raise InputError(table.path, "it is not clear which column holds GO ids; title it `go_id`")
    return citing


def _holds_evidence(cells: pl.Series) -> bool:
    common = r"(?i)^(IEA|IDA|IMP|IBA|ISS|TAS|ND)$"
    return cells.str.contains(r"^\w{2,3}$").all() and cells.str.contains(common).any()

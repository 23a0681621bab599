"""An object on each line: flat, or with its languages under `translation` as on Hugging Face."""

import json
import re
from pathlib import Path

from nmtlib.corpus.formats.headers import label_of
from nmtlib.corpus.formats.table import Table, from_records
from nmtlib.errors import NmtError
from nmtlib.files import iter_lines

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def read(path: Path, encoding: str) -> Table:
    lines = enumerate(iter_lines(path, encoding), 1)
    records = ((n, _record(line, f"line {n:,} of {path}")) for n, line in lines if line.strip())
    table = from_records(records, path.name)
    labels = [label_of(heading) for heading in table.headings]
    if "source" in labels and "target" in labels:
        return table._replace(usual=([labels.index("source")], [labels.index("target")]))
    return table  # the order of keys means nothing, so it cannot tell which language is the source


def _record(line: str, place: str) -> dict[str, str]:
    try:
        record = json.loads(line, parse_int=str, parse_float=str, strict=False)
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise NmtError(f"{place} is not a JSON object; JSON Lines has a whole one on each line")
    if isinstance(record.get("translation"), dict):
        record = record["translation"]
    texts = {key: text for key, text in record.items() if isinstance(text, str)}
    if _NOT_TEXT.search("".join([*texts, *texts.values()])):
        raise NmtError(f"{place} holds a NUL or half a surrogate pair, which is not text")
    return texts

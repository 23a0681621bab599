"""Translation memories: TMX 1.1 and 1.4. Rows are numbered by unit."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from defusedxml import DefusedXmlException, ElementTree

from nmtlib.corpus.formats.columns import by_language
from nmtlib.corpus.formats.headers import label_of
from nmtlib.corpus.formats.table import Table, from_records
from nmtlib.errors import NmtError
from nmtlib.files import iter_text

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the formatting codes of the original document. A lone one may be a line break.
_CODES = {"bpt": "", "ept": "", "it": "", "ut": "", "ph": " "}


def read(path: Path, encoding: str) -> Table:
    header: dict[str, str] = {}
    try:
        table = from_records(enumerate(_units(path, encoding, header), 1), path.name)
    except DefusedXmlException:
        raise NmtError(f"{path} declares XML entities, of which the limit is none") from None
    except ElementTree.ParseError as error:
        raise NmtError(f"{path} is not well-formed XML: {error}") from None
    languages = by_language(table.headings)
    if len(languages) != 2:
        return table
    declared = label_of(header.get("srclang", ""))
    source, target = sorted(languages, key=lambda language: language != declared)
    return table._replace(usual=(languages[source], languages[target]))


def _units(path: Path, encoding: str, header: dict[str, str]) -> Iterator[dict[str, str]]:
    """Each unit's text by language. The header's attributes go into `header`."""
    parts = filter(None, iter_text(path, encoding))
    for _, element in ElementTree.iterparse(SimpleNamespace(read=lambda size: next(parts, ""))):
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "header":
            header |= element.attrib
        elif element.tag == "tu":
            yield {_language(tuv): _text(tuv) for tuv in element.findall("tuv[seg]")}
            element.clear()


def _language(variant: Any) -> str:
    return (variant.get(_XML_LANG) or variant.get("lang") or "?").lower()


def _text(variant: Any) -> str:
    segment = variant.find("seg")
    for element in list(segment.iter()):
        if element.tag in _CODES:
            element.text, element[:] = _CODES[element.tag], []
    return "".join(segment.itertext())

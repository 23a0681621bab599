"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from nmtlib.corpus.formats.table import MAX_FIELDS, SAMPLE_ROWS, Row, filled_rows
from nmtlib.errors import NmtError
from nmtlib.files import check_size, iter_bytes, unpacked_limit

MAX_ROWS = 2**20  # Excel's own limit


def rows(path: Path, sheet: str | None) -> list[Row]:
    import openpyxl

    content = b"".join(iter_bytes(path))
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
        check_size(size, unpacked_limit(len(content)), path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it skips
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            filled = {page.title: page for page in book.worksheets if _has_pairs(page)}
            if sheet is None and len(filled) < 2:
                return [row for page in filled.values() for row in _rows(page)]
            if sheet in filled:
                return list(_rows(filled[sheet]))
    except NmtError:
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part raises
        raise NmtError(f"{path} is not a workbook that can be read ({error})") from None
    raise NmtError(f"{path} has the sheets {', '.join(filled)}: name one with --sheet")


def _has_pairs(page: Any) -> bool:
    """A sheet of notes has one column."""
    return any(sum(map(bool, row)) > 1 for _, row in islice(_rows(page), SAMPLE_ROWS))


def _rows(page: Any) -> Iterator[Row]:
    page.reset_dimensions()  # some programs write them wrongly
    numbered = enumerate(page.iter_rows(max_row=MAX_ROWS, values_only=True), 1)
    return filled_rows(
        (number, ("" if cell is None else str(cell) for cell in row[:MAX_FIELDS]))
        for number, row in numbered
    )

"""Running the notebooks without a browser, one after another, whatever fails."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
from traitlets.config import Config

from nmtlib import paths
from nmtlib.errors import NmtError
from nmtlib.log import log
from nmtlib.notebook import Parameters

QUICK = {"pairs": 1000, "epochs": 1, "width": 32}
FULL = {"corpus": "tatoeba-deu"}  # named, so that it never falls back to `starter`
_KERNEL = Config({"KernelManager": {"transport_encryption": "auto"}})
_CORPUS = re.compile(r"Corpus\((.+), [\d,]+ pairs\)")


class Outcome(NamedTuple):
    notebook: str
    status: str  # `passed` or `failed`
    corpus: str
    minutes: float
    headline: str  # its first finding, or why it failed


def find_notebooks(names: Sequence[str]) -> list[Path]:
    """Those with these numbers, names or paths; all, without any."""
    shipped = sorted(paths.bundled("notebooks").glob("*.ipynb"))
    found = []
    for name in names:
        if (path := Path(name).expanduser()).suffix == ".ipynb" and path.is_file():
            found.append(path.resolve())
        elif matches := [n for n in shipped if name.zfill(2) in (n.name[:2], n.stem, n.name)]:
            found += matches
        else:
            raise NmtError(f"no notebook {name}; there are {', '.join(n.stem for n in shipped)}")
    return list(dict.fromkeys(found)) or shipped


def rerun(
    notebooks: Sequence[Path], folder: Path, quick: bool, overrides: dict[str, Any]
) -> Iterator[Outcome]:
    """Execute each into `folder`, with those of the `overrides` that it takes."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    folder = folder.expanduser().resolve()
    taken = {path: set(papermill.inspect_notebook(str(path))) for path in notebooks}
    if unknown := overrides.keys() - set().union(*taken.values()):
        raise NmtError(f"none of these notebooks takes {min(unknown)}")
    Parameters.check(overrides)
    if len({path.name for path in notebooks}) < len(notebooks):
        raise NmtError("two of these notebooks have the same name")
    if any(path.parent == folder for path in notebooks):
        raise NmtError(f"{folder} holds the notebooks themselves; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path, names in taken.items():
        given = (QUICK if quick else FULL) | overrides
        parameters = {name: value for name, value in given.items() if name in names}
        log.info(f"Running {path.stem}.")
        yield _execute(path, folder / path.name, parameters)


def _execute(path: Path, output: Path, parameters: dict[str, Any]) -> Outcome:
    started, failure = time.monotonic(), None
    output.unlink(missing_ok=True)  # or an earlier run's findings might pass for this one's
    try:
        papermill.execute_notebook(
            str(path), str(output), parameters, progress_bar=False, config=_KERNEL
        )
    except papermill.PapermillExecutionError as error:
        failure = f"cell {error.exec_count}: {error.ename}: {error.evalue}"
    except RuntimeError as error:  # its kernel died, as it does without enough memory
        failure = f"{type(error).__name__}: {error}"
    cells = nbformat.read(output, as_version=4).cells if output.exists() else []
    corpora = dict.fromkeys(_CORPUS.findall("\n".join(map(_printed, cells))))
    return Outcome(
        path.stem,
        "failed" if failure else "passed",
        ", ".join(corpora),
        round((time.monotonic() - started) / 60, 1),
        " ".join((failure or first_finding(cells)).split()),
    )


def first_finding(cells: list[Any]) -> str:
    """The first line of the cell that is tagged `findings`, and the next if it leads to that."""
    tagged = (cell for cell in cells if "findings" in cell.metadata.get("tags", []))
    first, second, *_ = [*"".join(map(_printed, tagged)).splitlines(), "", ""]
    return f"{first} {second.removeprefix('- ')}" if first.endswith(":") else first


def _printed(cell: Any) -> str:
    outputs = cell.get("outputs", [])
    return "".join(out.get("text") or out.get("data", {}).get("text/plain", "") for out in outputs)

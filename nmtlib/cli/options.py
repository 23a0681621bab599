"""What several commands share."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nmtlib.errors import NmtError

CorpusName = Annotated[str, Argument(help="A file, or a name such as tatoeba-deu or starter.")]
TargetFile = Annotated[Path | None, Argument(help="The translations, if CORPUS is one language.")]
Model = Annotated[Path | None, Option("-m", "--model", help="A folder that `nmt train` wrote.")]
Beam = Annotated[int | None, Option(help="Beam width; 1 is greedy.  [default: the model's]")]
EngineName = Annotated[
    str | None, Option(help="int8, float32 or keras.  [default: int8 for a Transformer]")
]
Encoding = Annotated[str, Option(help="Of input files that have no byte-order mark.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Columns = Annotated[
    str | None,
    Option(
        "--columns",
        "--languages",
        metavar="SOURCE,TARGET",
        help="Headings, languages or column numbers, as in en,de or 2,1.",
    ),
]
Reverse = Annotated[bool, Option("--reverse", help="Swap source and target.")]
Sheet = Annotated[str | None, Option(help="Of a workbook that has several.")]
DevFiles = Annotated[
    list[Path] | None, Option("--dev-file", help="Your own dev pairs; twice for aligned files.")
]
TestFiles = Annotated[
    list[Path] | None, Option("--test-file", help="Your own test pairs; twice for aligned files.")
]


def check_output(file: Path | None) -> None:
    if file and (file.is_dir() or not file.resolve().parent.is_dir()):
        raise NmtError(f"cannot write {file}: name a file in a folder that exists")


def print_json(values: dict[str, Any]) -> None:
    print(json.dumps(values, indent=1, ensure_ascii=False))


def parse_assignment(assignment: str) -> tuple[str, Any]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise NmtError(f"--set takes KEY=VALUE, not {assignment!r}")
    with contextlib.suppress(ValueError):
        return key.strip(), json.loads(value)
    return key.strip(), value.strip()

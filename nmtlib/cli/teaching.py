"""Commands for the notebooks."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from nmtlib.cli import options
from nmtlib.errors import NmtError


def notebooks(folder: Annotated[Path, Argument(help="Where to put them.")]) -> None:
    """Copy the notebooks out of the package."""
    import shutil

    from nmtlib.paths import bundled

    originals = sorted(bundled("notebooks").glob("*.ipynb"))
    if taken := [file.name for file in originals if (folder / file.name).exists()]:
        raise NmtError(f"{folder} already holds {taken[0]}; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for original in originals:
        print(shutil.copyfile(original, folder / original.name))


def rerun(
    names: Annotated[list[str] | None, Argument(help="Numbers or paths.  [default: all]")] = None,
    output: Annotated[Path, Option("-o", "--output", help="For the executed copies.")] = Path(
        "executed"
    ),
    quick: Annotated[bool, Option("--quick", help="Tiny runs, to see that all works.")] = False,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Such as seed=1.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Run notebooks through papermill, go on past failures, and end with a table."""
    from nmtlib import course

    overrides = dict(map(options.parse_assignment, assignments or []))
    outcomes = list(course.rerun(course.find_notebooks(names or []), output, quick, overrides))
    if as_json:
        options.print_json({"notebooks": [outcome._asdict() for outcome in outcomes]})
    else:
        rows = [list(map(str, row)) for row in (course.Outcome._fields, *outcomes)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)

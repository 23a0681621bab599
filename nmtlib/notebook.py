"""What every notebook needs: checked parameters, and the library's source shown in place."""

import ast
import contextlib
import inspect
import itertools
import textwrap
from typing import Any, Literal

import numpy as np
from IPython import get_ipython
from IPython.display import Markdown, display
from pydantic import ConfigDict

from nmtlib.config import Count, Section, Seed
from nmtlib.errors import NmtError

_PAPERMILL_MARK = "# Parameters\n"  # how the cell that papermill injects begins


class Parameters(Section):
    """The type of each notebook parameter. The defaults stand in the notebooks."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    corpus: str | None = None
    pairs: Count | None = None
    epochs: Count | None = None
    seed: Seed | None = None
    protocol: Literal["sound", "report"] | None = None
    reuse: bool | None = None
    output_dir: str | None = None
    masking: bool | None = None
    train_control: bool | None = None
    train_all: bool | None = None
    width: Count | None = None
    vocabulary_size: Count | None = None
    sentence: str | None = None


def check_parameters(namespace: dict[str, Any], cells: list[str]) -> None:
    """Refuse unknown or ill-typed parameters, and convert the rest in place.

    papermill only warns about a misspelt name, and passes `false` on as a string, which is true.
    `cells` is the code that has run so far.
    """
    for before, cell in itertools.pairwise(cells):
        if cell.startswith(_PAPERMILL_MARK):
            declared = _assigned_names(before)
            if unknown := [name for name in _assigned_names(cell) if name not in declared]:
                raise NmtError(
                    f"unknown parameter {unknown[0]}; this notebook takes {', '.join(declared)}"
                )
    given = {name: namespace[name] for name in Parameters.model_fields if name in namespace}
    namespace.update(Parameters.check(given).model_dump(include=set(given)))


def _assigned_names(code: str) -> list[str]:
    assignments = [node for node in ast.parse(code).body if isinstance(node, ast.Assign)]
    return [ast.unparse(target) for node in assignments for target in node.targets]


def start() -> None:
    """Check the parameters, and set the look of figures and tables."""
    shell = get_ipython()
    check_parameters(shell.user_ns, shell.user_ns["In"])

    import pandas as pd

    from nmtlib.plots.style import use_theme

    shell.run_line_magic("matplotlib", "inline")
    use_theme()
    pd.set_option("display.max_colwidth", 120, "display.precision", 3)
    pd.set_option("display.html.use_mathjax", False)  # a sentence with two $ signs is not a formula


def show_source(*objects: Any) -> None:
    """Display the code that really runs."""
    code = "\n\n".join(textwrap.dedent(inspect.getsource(item)) for item in objects)
    display(Markdown(f"```python\n{code}```"))


def check(answer: Any, expected: Any, tolerance: float = 0.01) -> None:
    """Mark an exercise whose answer is a number or an array. `None` has not been tried."""
    verdict = "Not answered yet." if answer is None else "Not yet: try again."
    if answer is not None and np.shape(answer) == np.shape(expected):
        with contextlib.suppress(TypeError):  # an answer that is no number
            verdict = "Right." if np.allclose(answer, expected, 0, tolerance) else verdict
    display(Markdown(f"*{verdict}*"))

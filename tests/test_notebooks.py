import re
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

from nmtlib import NmtError, notebook
from nmtlib.config import Config
from nmtlib.translation.folder import ModelFolder

FOLDER = Path(__file__).parent.parent / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
TINY = {"pairs": 300, "epochs": 1, "output_dir": "my runs", "masking": "false", "width": 16}
# The training pairs of each model that a notebook trains by default. 07 cuts dev and test from 300.
TRAINS = {
    "03": [300],
    "04": [300],
    "05": [300, 300],
    "06": [75, 150, 300],
    "07": [260],
    "08": [300, 300],
}


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", [])


def text_of(cell):
    outputs = cell.get("outputs", [])
    return "".join(o.get("text") or o.get("data", {}).get("text/markdown", "") for o in outputs)


def with_solutions(path):
    """The notebook, with a copy of each exercise at its end that takes the folded solution."""
    book = nbformat.read(path, as_version=4)
    for cell, following in zip(list(book.cells), book.cells[1:], strict=False):
        if tagged(cell, "exercise"):
            solution = re.search(r"```python\n(.*?)\n```", following.source, re.DOTALL)[1]
            solved = cell.source.replace("answer = None", solution)
            book.cells.append(nbformat.v4.new_code_cell(solved, metadata={"tags": ["solved"]}))
    return book


def run_papermill(path, folder, parameters):
    options = [str(part) for item in parameters.items() for part in ("-p", *item)]
    command = [sys.executable, "-m", "papermill", path, "out.ipynb", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@each_notebook
def test_it_runs_offline_and_its_solutions_are_right(path, tmp_path):
    folder = tmp_path / "a folder with spaces"
    folder.mkdir()
    nbformat.write(with_solutions(path), folder / path.name)
    taken = papermill.inspect_notebook(str(path))
    result = run_papermill(path.name, folder, {k: v for k, v in TINY.items() if k in taken})
    assert result.returncode == 0, result.stderr[-3000:]

    cells = nbformat.read(folder / "out.ipynb", as_version=4).cells
    solved = [text_of(cell) for cell in cells if tagged(cell, "solved")]
    assert len(solved) >= 2
    assert set(solved) == {"*Right.*"}
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    assert "synthetic starter corpus" in next(filter(None, map(text_of, cells)))
    if "epochs" in taken:
        runs = [ModelFolder(run).record() for run in (folder / "my runs").iterdir()]
        assert sorted(record["corpus"]["train"] for record in runs) == TRAINS[path.stem[:2]]
        for record in runs:
            assert len(record["history"]) == 1
            assert Config.check(record["config"]).model.masking == ("masking" not in taken)
        assert "".join(map(text_of, cells)).count("\nepoch ") == len(runs)


@pytest.mark.parametrize(("name", "value"), [("epocs", "1"), ("epochs", "ten")])
def test_a_wrong_parameter_fails_before_any_work(tmp_path, name, value):
    result = run_papermill(FOLDER / "04_attention.ipynb", tmp_path, {name: value})
    assert result.returncode != 0
    assert re.search(rf"NmtError.*{name}", result.stderr)
    assert "starter" not in "".join(map(text_of, nbformat.read(tmp_path / "out.ipynb", 4).cells))


def test_parameters_are_converted_and_checked():
    namespace = {"masking": "false", "epochs": "3", "sentence": 42, "other": "kept"}
    notebook.check_parameters(namespace, [])
    assert namespace == {"masking": False, "epochs": 3, "sentence": "42", "other": "kept"}
    with pytest.raises(NmtError, match="protocol"):
        notebook.check_parameters({"protocol": "fair"}, [])


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [(None, "Not answered"), ([1, 2.001], "Right"), ([1, 3], "Not yet"), ("two", "Not yet")],
)
def test_marking_an_exercise(monkeypatch, answer, verdict):
    shown = []
    monkeypatch.setattr(notebook, "display", shown.append)
    notebook.check(answer, [1, 2])
    assert verdict in shown[0].data


@each_notebook
def test_it_is_committed_executed_and_clean(path):
    text, book = path.read_text("utf-8"), nbformat.read(path, as_version=4)
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    assert len(text.encode()) < 2**20
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert set(papermill.inspect_notebook(str(path))) <= set(notebook.Parameters.model_fields)
    assert "tatoeba-" in "".join(str(cell.outputs) for cell in code)
    assert not re.search(r'["\s(](/home|/tmp|/Users|/work|/root)/|"stderr"|"papermill"', text)
    assert not any(cell.outputs for cell in code if tagged(cell, "corpus-rows"))

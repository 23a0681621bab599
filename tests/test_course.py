import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from nmtlib import cli, course

KERNEL = {"kernelspec": {"name": "python3", "language": "python", "display_name": "Python"}}


def write(path, code):
    cells = [
        new_code_cell("corpus = 'auto'\nepochs = 9\nseed = 0", metadata={"tags": ["parameters"]}),
        new_code_cell("print(f'Corpus({corpus}, 1,000 pairs)')"),
        new_code_cell(code, metadata={"tags": ["findings"]}),
    ]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), path)
    return str(path)


def test_it_goes_on_past_failures_and_names_its_corpus(tmp_path, capsys):
    broken = write(tmp_path / "broken.ipynb", "1 / 0")
    killed = write(tmp_path / "killed.ipynb", "import os; os._exit(1)")
    good = write(tmp_path / "good.ipynb", "print(f'Seed {seed}:\\n- {epochs} epochs.\\nMore.')")
    output = ["-o", str(tmp_path / "out")]
    assert cli.run(["rerun", broken, killed, good, *output, "--set", "seed=3", "--json"]) == 1
    first, second, third = json.loads(capsys.readouterr().out)["notebooks"]
    assert (first["status"], second["status"], third["status"]) == ("failed", "failed", "passed")
    assert "ZeroDivisionError" in first["headline"]
    assert (third["corpus"], third["headline"]) == ("tatoeba-deu", "Seed 3: 9 epochs.")
    assert cli.run(["rerun", good, *output, "--quick"]) == 0
    row = capsys.readouterr().out.splitlines()[1]
    assert row.split()[:3] == ["good", "passed", "auto"]
    assert row.endswith("Seed 0: 1 epochs.")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["99"], "no notebook 99"),
        (["4", "--set", "epocs=1"], "takes epocs"),
        (["04", "--set", "epochs=ten"], "epochs: input should be"),
        (["04_attention", "-o", str(course.find_notebooks([])[0].parent)], "themselves"),
    ],
)
def test_a_mistake_is_refused_before_any_work(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert cli.run(["rerun", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("path", course.find_notebooks([]), ids=lambda path: path.stem)
def test_each_notebook_has_a_headline_with_a_figure(path):
    headline = course.first_finding(nbformat.read(path, as_version=4).cells)
    assert any(map(str.isdigit, headline))

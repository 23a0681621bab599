import itertools
import json
import shutil
import subprocess
import sys

import pytest

from helpers import TINY, as_arguments, write_pairs
from nmtlib import cli


def nmt(capsys, *arguments):
    capsys.readouterr()
    status = cli.run([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


def test_a_moved_model_translates_standard_input_in_a_new_process(trained, tmp_path):
    moved = shutil.copytree(trained.folder, tmp_path / "new place")
    lines = ["Tom opens\u2028the door.", "", "We need the old key."]
    result = subprocess.run(
        [sys.executable, "-m", "nmtlib", "translate", "-m", moved],
        input="\r\n".join(lines).encode("utf-16"),
        capture_output=True,
        check=True,
    )
    assert result.stdout.decode().splitlines() == trained.translator.translate(lines)
    assert result.stderr == b""


def test_translating_a_file_onto_itself(trained, tmp_path, capsys):
    file = tmp_path / "text.txt"
    file.write_text("Tom opens the door.\n\n")
    assert nmt(capsys, "translate", "-m", trained.folder, "-i", file, "-o", file) == (0, "", "")
    assert (
        file.read_text("utf-8") == trained.translator.translate(["Tom opens the door."])[0] + "\n\n"
    )


def test_n_best_lists_keep_the_numbers_of_their_lines(transformer, capsys):
    lines = ["Tom opens the door. We need the key.", "", "Mary sleeps."]
    _, out, _ = nmt(capsys, "translate", *lines, "-m", transformer.folder, "--n-best", 3)
    numbers, texts, scores = zip(*(row.split(" ||| ") for row in out.splitlines()), strict=True)
    assert numbers == tuple("1112333")
    assert [texts[0], texts[3], texts[4]] == transformer.translator.translate(lines)
    assert len(set(texts)) == 7 and float(scores[0]) > float(scores[1]) >= float(scores[2])
    too_many = nmt(capsys, "translate", "Hi", "-m", transformer.folder, "--n-best=3", "--beam=2")
    assert too_many == (2, "", "nmt: a beam of 2 cannot give 3 translations\n")


def test_inspect_train_and_evaluate_under_the_reports_protocol(small_corpus, tmp_path, capsys):
    corpus = write_pairs(tmp_path / "pairs.tsv", [*small_corpus.pairs, ("Alone.", "")])
    findings = json.loads(nmt(capsys, "inspect", corpus, "--json")[1])
    assert (findings["pairs"], findings["dropped"]) == (401, {"empty": 1})
    assert "empty 1" in nmt(capsys, "inspect", corpus)[1]

    options = ["--preset", "baseline", "--protocol", "report", "--pairs", 300, "--epochs", 2]
    status, out, err = nmt(
        capsys, "train", corpus, "-o", tmp_path / "m", *options, *as_arguments(TINY)
    )
    assert (status, out) == (0, f"{tmp_path / 'm'}\n")
    assert "Protocol `report`" in err
    assert sum(line.startswith("epoch") for line in err.splitlines()) == 2
    scores = json.loads(nmt(capsys, "evaluate", corpus, "-m", tmp_path / "m", "--json")[1])
    assert (scores["protocol"], scores["sentences"], scores["beam"]) == ("report", 20, 1)
    assert {"bleu", "chrf", "bleu_4", "f1"} <= set(scores)
    assert (
        "dev side; protocol report"
        in nmt(capsys, "evaluate", corpus, "-m", tmp_path / "m", "--dev")[1]
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("translate Hi. -m nowhere", "no model at"),
        ("translate Hi. -i file", "not both"),
        ("translate Hi. -o no/folder", "cannot write"),
        ("translate --bogus", "--bogus"),
        ("train starter", "--output"),
        ("train starter -o m --epochs ten", "--epochs"),
        ("train starter -o m --epochs 0", "training.epochs"),
        ("train starter -o m --epochs 1 --minutes 1", "not both"),
        ("train starter -o m --preset best", "unknown preset"),
        ("train starter -o m --set cell", "KEY=VALUE"),
        ("train starter -o m --set model.colour=red", "model.colour"),
        ("train tatoeba-kor -o m", "NMTLIB_OFFLINE"),
        ("inspect missing.tsv", "neither a file nor"),
        ("inspect .", "cannot read"),
        ("inspect . --encoding klingon", "--encoding"),
        ("score a b", "cannot read a"),
        ("reproduce nothing", "unknown experiment"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("nmtlib.paths.writable", lambda name: tmp_path / name)
    status, out, err = nmt(capsys, *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert not list(tmp_path.iterdir())


def test_notebooks_are_copied_but_never_overwritten(tmp_path, capsys):
    assert nmt(capsys, "notebooks", tmp_path)[0] == 0
    (tmp_path / "04_attention.ipynb").write_text("my work")
    assert nmt(capsys, "notebooks", tmp_path)[0] == 2
    assert (tmp_path / "04_attention.ipynb").read_text() == "my work"


def test_light_modules_do_not_import_keras():
    modules = "cli, evaluation, experiments, plots, notebook, training.run, translation.translator"
    imports = "; ".join(f"import nmtlib.{name}" for name in modules.split(", "))
    code = f"{imports}; import sys; print({{'keras', 'tensorflow', 'jax'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_streams_and_a_late_fault_leaves_the_old_output(
    transformer, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("nmtlib.translation.translator.TEXTS_AT_ONCE", 3)
    endless = itertools.cycle(["Tom opens the door.", ""])
    first = list(itertools.islice(transformer.translator.stream(endless), 5))
    assert first == ["Tom macht die Tür auf.", ""] * 2 + ["Tom macht die Tür auf."]

    file, output = tmp_path / "in.txt", tmp_path / "out.txt"
    file.write_bytes((b" " * 999 + b"\n") * 100 + b"\xff")
    output.write_text("good")
    assert nmt(capsys, "translate", "-m", transformer.folder, "-i", file, "-o", output)[0] == 2
    assert (output.read_text(), len(list(tmp_path.iterdir()))) == ("good", 2)

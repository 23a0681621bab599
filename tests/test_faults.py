import json
import random

import pytest

from helpers import write_pairs
from nmtlib import cli, load_corpus
from nmtlib.corpus.faults import Faults
from nmtlib.corpus.pairs import Corpus, Pair


@pytest.fixture(scope="module")
def pairs(starter):
    return random.Random(0).sample(starter.pairs, 1000)


def slipped(pairs, start, stop, shift):
    moved = [Pair(pairs[n].source, pairs[n - shift].target) for n in range(start, stop)]
    return [*pairs[:start], *moved, *pairs[stop:]]


def test_a_sound_corpus_has_next_to_no_faults(pairs):
    faults = Faults(Corpus("sound", pairs))
    assert not faults.slips and faults.flagged.mean() < 0.02


@pytest.mark.parametrize(("start", "stop", "shift"), [(400, 470, 1), (90, 130, -3), (300, 1000, 1)])
def test_a_slip_is_found_with_its_ends(pairs, start, stop, shift):
    (slip,) = Faults(Corpus("slipped", slipped(pairs, start, stop, shift))).slips
    assert slip == pytest.approx((start, stop, shift), abs=4) and slip.shift == shift


def test_a_file_that_slipped_from_its_first_row_is_found(pairs):
    assert Faults(Corpus("slipped", slipped(pairs, 1, 1000, 1))).flags["misaligned"].mean() > 0.9


@pytest.mark.parametrize("rows", [[("a", "b")], [("", "b")] * 3, [("1", "2"), ("猫", "cat")] * 9])
def test_a_tiny_corpus_gets_a_report(tmp_path, rows):
    file, page = write_pairs(tmp_path / "a.tsv", rows), tmp_path / "a.html"
    assert cli.run(["inspect", str(file), "--html", str(page)]) == 0
    assert f"of {len(rows)} pairs are flagged" in page.read_text("utf-8")


def test_inspect_names_each_fault_and_writes_the_rest(pairs, tmp_path, capsys):
    source, target = pairs[0]
    planted = {
        "empty": ("Alone.", ""),
        "duplicate": pairs[0],
        "copy": ("<script>$x$</script>", "<script>$x$</script>"),
        "odd_length": ("No.", target * 3),
        "wrong_script": ("The dog sleeps.", "Собака спит там."),
        "held_out": ("The cat is here.", "Die Katze ist hier."),
    }
    harmless = [("=1+1 is two.", "=1+1 ist zwei."), ('"Run, Tom!"', '"Lauf, Tom!"')]
    rows = [("en", "de"), *pairs, *planted.values(), *harmless]
    file, page, cleaned = (
        write_pairs(tmp_path / "a.tsv", rows),
        tmp_path / "a.html",
        tmp_path / "b.tsv",
    )
    test = write_pairs(tmp_path / "test.tsv", [("the cat is here", "Da ist die Katze.")])
    options = ["--test-file", test, "--html", page, "--cleaned", cleaned, "--json"]
    assert cli.run(["inspect", str(file), *map(str, options)]) == 0
    findings = json.loads(capsys.readouterr().out)
    for line, (kind, (source, target)) in enumerate(planted.items(), 1002):
        expected = {"line": line, "source": source, "target": target}
        assert expected in findings["faults"][kind]["examples"]
    kept = load_corpus(cleaned).pairs
    assert (len(kept), kept[-2:]) == (findings["pairs"] - findings["flagged"], harmless)
    assert "\n=" not in cleaned.read_text("utf-8") and "\t=" not in cleaned.read_text("utf-8")
    assert "<script" not in page.read_text("utf-8") and "&lt;script" in page.read_text("utf-8")
    assert cli.run(["inspect", str(file), "--cleaned", str(file)]) == 2

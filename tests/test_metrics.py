import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
import sacrebleu

from nmtlib import NmtError, cli, metrics
from nmtlib.significance import paired_seed_test, paired_test, seed_test


def garble(texts, share, seed):
    rng = random.Random(seed)
    return [" ".join(w if rng.random() > share else "nie" for w in text.split()) for text in texts]


@pytest.fixture(scope="module")
def truth(starter):
    return [pair.target for pair in starter.pairs[::100]]


@pytest.mark.parametrize("references", [1, 3])
def test_nmt_score_equals_the_sacrebleu_command(tmp_path, capsys, truth, references):
    files = []
    for seed in range(references + 1):
        lines = garble(truth, 0.2, seed)
        lines[seed], lines[9] = "", " Tu\u0308r\u00a0auf\u2028 &amp; zu.  "
        files.append(str(tmp_path / f"{seed}.txt"))
        (tmp_path / f"{seed}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    assert cli.run(["score", *files, "--json"]) == 0
    ours = json.loads(capsys.readouterr().out)
    command = [sys.executable, "-m", "sacrebleu", *files[1:], "-i", files[0], "-w", "8"]
    theirs = json.loads(subprocess.check_output([*command, "-m", "bleu", "chrf"]))
    for key, expected in zip(("bleu", "chrf"), theirs, strict=True):
        assert ours[key] == pytest.approx(expected["score"], abs=1e-7)
        assert ours[f"{key}_signature"] == expected["signature"]


def test_a_varying_number_of_references(truth):
    hypotheses = garble(truth, 0.2, 0)
    second = [text if n % 2 else None for n, text in enumerate(garble(truth, 0.2, 1))]
    rows = [list(filter(None, row)) for row in zip(truth, second, strict=True)]
    expected = sacrebleu.corpus_bleu(hypotheses, [truth, second]).score
    assert metrics.score(hypotheses, rows)["bleu"] == pytest.approx(expected)
    assert metrics.bleu_of(metrics.bleu_statistics(hypotheses, rows).sum(0)) == pytest.approx(
        expected
    )


def test_bleu_1_to_4_and_f1_by_hand():
    hypothesis, references = ["a b c d x"], [["a b c d e f"]]
    precisions, brevity = [4 / 5, 3 / 4, 2 / 3, 1 / 2], math.exp(1 - 6 / 5)
    scores = metrics.score(hypothesis, references)
    for order in range(1, 5):
        expected = brevity * math.prod(precisions[:order]) ** (1 / order)
        assert scores[f"bleu_{order}"] == pytest.approx(expected)
    assert scores["f1"] == pytest.approx(2 * 4 / 11)
    inflated = metrics.score(hypothesis, references, report_weights=True)["bleu_3"]
    assert inflated == pytest.approx(brevity * math.prod(precisions[:3]) ** 0.3)


@pytest.mark.parametrize(
    ("reference", "hypothesis", "tokenizer"),
    [
        ("我今天想去公园散步。", "我明天想去公园散步。", "zh"),
        ("今日は公園に行きたい。", "明日は公園に行きたい。", "char"),
    ],
)
def test_unspaced_scripts_get_a_fitting_tokenizer(reference, hypothesis, tokenizer):
    scores = metrics.score([hypothesis], [[reference]])
    assert f"tok:{tokenizer}" in scores["bleu_signature"]
    assert scores["bleu"] > 60


@pytest.mark.parametrize(
    ("hypotheses", "references"),
    [
        (["a", "b"], [["a", "b"]]),
        (["a", "b"], ["a", "b"]),
        ("ab", [["a"], ["b"]]),
        (["a"], [[]]),
        ([], []),
    ],
)
def test_misshapen_references_are_errors(hypotheses, references):
    with pytest.raises(NmtError):
        metrics.score(hypotheses, references)


def test_the_interval_is_sacrebleus(truth):
    hypotheses = garble(truth, 0.2, 0)
    low, high = metrics.score(hypotheses, [[text] for text in truth])["bleu_interval"]
    theirs = sacrebleu.BLEU().corpus_score(hypotheses, [truth], n_bootstrap=1000)
    assert low < theirs.score < high
    assert (high - low) / 2 == pytest.approx(theirs._ci, rel=0.15)


def test_the_paired_test_tells_a_difference_from_noise(truth):
    def counts(share, seed):
        return metrics.bleu_statistics(garble(truth, share, seed), [[text] for text in truth])

    better = paired_test(counts(0.1, 0), counts(0.2, 1), metrics.bleu_of)
    assert better.p_value < 0.01
    assert 0 < better.interval[0] < better.difference < better.interval[1]
    assert paired_test(counts(0.2, 0), counts(0.2, 0), metrics.bleu_of).p_value == 1
    equals = [paired_test(counts(0.2, n), counts(0.2, n + 50), metrics.bleu_of) for n in range(20)]
    assert np.mean([result.p_value < 0.05 for result in equals]) <= 0.15


def test_the_seed_test_is_students():
    found = seed_test([2.0, 3.0, 4.0], [0.0, 1.0, 2.0])
    half_width = 2.776 * math.sqrt(2 / 3)  # from a table of t, for four degrees of freedom
    assert found.interval == pytest.approx([2 - half_width, 2 + half_width], abs=0.05)
    assert found.p_value == pytest.approx(0.0705, abs=0.005)
    assert not found.is_clear
    with pytest.raises(NmtError, match="one run of each"):
        seed_test([1.0], [2.0])


def test_seeds_that_disagree_widen_the_interval(truth):
    def runs(*shares):
        references = [[text] for text in truth]
        return [metrics.bleu_statistics(garble(truth, s, 0), references) for s in shares]

    steady = paired_seed_test(runs(0.1, 0.1), runs(0.2, 0.2), metrics.bleu_of)
    alone = paired_test(*runs(0.1, 0.2), metrics.bleu_of)
    assert steady.interval == pytest.approx(alone.interval, abs=0.1)
    assert steady.is_clear
    assert not paired_seed_test(runs(0.0, 0.2), runs(0.1, 0.3), metrics.bleu_of).is_clear

import pytest
import sacrebleu

from nmtlib import floors


@pytest.fixture(scope="module")
def targets(starter):
    return ["Ja.", *(pair.target for pair in starter.pairs[::200])]


@pytest.mark.parametrize("text", ["Der Hund, der Hund sieht die Katze.", "Er", "x y z", ""])
def test_a_constant_is_scored_as_sacrebleu_would(targets, text):
    for name, reference in (("bleu", sacrebleu.corpus_bleu), ("chrf", sacrebleu.corpus_chrf)):
        expected = reference([text] * len(targets), [targets]).score
        assert floors.constant_scorer(targets, name)(text) == pytest.approx(expected)


def test_the_best_constant_beats_every_reference(targets):
    score = floors.constant_scorer(targets, "chrf")
    assert score(floors.best_constant([[t] for t in targets], "chrf")) > max(map(score, targets))


def test_the_constant_is_chosen_on_dev():
    test, dev = [["eins zwei drei vier"]] * 3, [["qqq xxx yyy ppp"]] * 3
    scores = floors.floor_scores(["eins zwei drei vier"] * 3, test, dev)
    assert scores["copy"] == pytest.approx({"bleu": 100, "chrf": 100})
    assert scores["constant"] == {"bleu": 0, "chrf": 0}

from collections import Counter

import pytest

import nmtlib
from nmtlib import beam_study
from nmtlib.evaluation import evaluate
from nmtlib.tokenization import EOS


@pytest.mark.parametrize("model", ["trained", "transformer"])
def test_the_tree_is_that_of_the_real_search(model, request):
    translator = nmtlib.load(request.getfixturevalue(model).folder, "keras")
    nodes = beam_study.search_tree(translator, "The dog sleeps.", 3)
    (best,) = translator.translate_in_detail(["The dog sleeps."], 3)
    (end,) = (node for node in nodes if node.won and node.prefix[-1:] == (EOS,))
    assert translator.tokenizers.target.decode(end.prefix) == best.text
    assert end.score / len(end.prefix) == pytest.approx(best.score, abs=1e-3)
    scores = {node.prefix: node.score for node in nodes}
    assert all(score < scores[prefix[:-1]] for prefix, score in scores.items() if prefix)
    assert max(Counter(len(p) for p in scores if EOS not in p).values()) == 3


def test_one_state_for_all_ruins_a_beam(trained, starter):
    dev = evaluate(trained.translator, starter, "dev", beam=1)
    table = beam_study.sweep(trained.translator, dev, (1, 4), 150).set_index("search")
    assert list(table.index) == ["greedy", "normalised", "raw", "one state"]
    assert table.sacreBLEU["one state"] < table.sacreBLEU["normalised"] - 10
    assert table["length ratio"]["raw"] <= table["length ratio"]["normalised"]
    assert trained.translator.config.evaluation.length_penalty == 1

import json

import pytest
import sacrebleu

from helpers import write_pairs
from nmtlib import NmtError, cli
from nmtlib.comparison import compare
from nmtlib.corpus.pairs import Corpus
from nmtlib.corpus.splits import split_corpus
from nmtlib.evaluation import evaluate


def test_output_files_are_scored_as_sacrebleu_does(small_corpus, tmp_path, capsys):
    pairs = small_corpus.pairs[:60]
    targets = [pair.target for pair in pairs]
    good, poor = [*targets[:-1], "Nein."], [" ".join(text.split()[1:]) for text in targets]
    for name, lines in (("good", good), ("poor", poor)):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")
    files = [str(tmp_path / name) for name in ("good", "poor")]
    command = ["compare", *files, "--on", str(write_pairs(tmp_path / "a.tsv", pairs))]
    assert cli.run([*command, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    first, second = result["systems"].values()
    assert first["bleu"] == pytest.approx(sacrebleu.corpus_bleu(good, [targets]).score)
    assert second["chrf"] == pytest.approx(sacrebleu.corpus_chrf(poor, [targets]).score)
    assert second["bleu_gain"]["difference"] == pytest.approx(second["bleu"] - first["bleu"])
    assert second["bleu_gain"]["p_value"] < 0.01
    assert result["most_different"][0]["source"] == pairs[-1].source
    assert cli.run(command) == 0
    assert "p = 0.001" in capsys.readouterr().out


def test_no_model_is_scored_on_what_it_saw(transformer, starter):
    model, splits = (
        transformer.translator,
        split_corpus(starter, transformer.translator.config.data),
    )
    mixed = Corpus("mixed", splits.train[:5] + splits.test[:7])
    result = compare({"model": model, "right": [pair.target for pair in mixed.pairs]}, mixed)
    assert (result["sentences"], result["rows_left_out"]) == (7, 5)
    assert result["systems"]["right"]["bleu"] == pytest.approx(100)
    own = compare({"model": model, "copy": [pair.source for pair in starter.pairs]}, starter)
    assert own["sentences"] == len(splits.test)
    with pytest.raises(NmtError, match="short has 1 lines but mixed has 12"):
        compare({"model": model, "short": ["Ja."]}, mixed)


def test_a_corpus_with_a_test_side_is_scored_on_it(transformer, starter):
    model = transformer.translator
    splits = split_corpus(starter, model.config.data)
    corpus = Corpus("sided", splits.dev[:20], test=splits.train[:2] + splits.test[:7])
    scores = evaluate(model, corpus).scores
    assert (scores["side"], scores["sentences"], scores["skipped_as_trained_on"]) == ("test", 7, 2)
    result = compare({"model": model, "right": [pair.target for pair in corpus.test]}, corpus)
    assert result["systems"]["model"]["bleu"] == pytest.approx(scores["bleu"])

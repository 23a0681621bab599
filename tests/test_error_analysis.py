import pytest
import sacrebleu

from nmtlib import metrics
from nmtlib.corpus.pairs import Pair
from nmtlib.error_analysis import breakdown, diagnose, drops_words, repeats_a_word
from nmtlib.evaluation import Evaluation


@pytest.mark.parametrize(
    ("hypothesis", "references", "repeats", "drops"),
    [
        ("Er ist müde und müde.", ["Er ist alt und müde."], True, False),
        ("Die, die das sagen.", ["Wer das sagt.", "Die, die es sagen."], False, False),
        ("Ganz andere Wörter hier.", ["Er ist sehr alt."], False, False),
        ("Er ist.", ["Er ist sehr alt."], False, True),
        ("Er ist.", ["Er ist sehr alt.", "Er ist uralt."], False, False),
        ("", ["Geh weg!"], False, True),
    ],
)
def test_repeats_and_drops(hypothesis, references, repeats, drops):
    assert repeats_a_word(hypothesis, references) == repeats
    assert drops_words(hypothesis, references) == drops


def test_sentences_fall_into_their_bands():
    sources = ["The cat sleeps.", "The yak sleeps, and the cat sleeps.", "The CAT", "Sleeps!"]
    hypotheses = ["Die Katze schläft jetzt.", "Das das schläft.", "Die Katze", "Schläft!"]
    references = [["Die Katze schläft jetzt ein."], ["Das Yak und die Katze schlafen."]]
    references += [["Die Katze"], ["Schläft!"]]
    statistics = metrics.bleu_statistics(hypotheses, references)
    evaluation = Evaluation(sources, hypotheses, references, {}, statistics)
    training = [Pair("the cat", "")] * 4 + [Pair("and sleeps", "")] * 5

    found = diagnose(evaluation, training)
    assert list(found["rarest word seen"]) == ["1-4", "never", "1-4", "5-19"]
    assert list(found["length"]) == ["1-4", "7-8", "1-4", "1-4"]
    table = breakdown(evaluation, found, "rarest word seen")
    assert table["sentences"].to_dict() == {"never": 1, "1-4": 2, "5-19": 1}
    assert list(table["% with repeats"]) == list(table["% with drops"]) == [100, 0, 0]
    expected = sacrebleu.corpus_bleu(hypotheses[::2], [[row[0] for row in references[::2]]])
    assert table.loc["1-4", "sacreBLEU"] == round(expected.score, 1)

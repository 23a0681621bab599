import json
import random
import shutil
import unicodedata

import numpy as np
import pytest

from nmtlib import NmtError, load
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.corpus.splits import split_corpus
from nmtlib.evaluation import evaluate
from nmtlib.tokenization import EOS, SubwordTokenizer
from nmtlib.translation.folder import ModelFolder
from nmtlib.translation.sentences import split_sentences, split_tokens


@pytest.fixture(scope="module")
def translator(trained):
    return trained.translator


@pytest.fixture
def copy(trained, tmp_path):
    return ModelFolder(shutil.copytree(trained.folder, tmp_path / "moved"))


def test_blank_lines_stay_blank(translator):
    first, empty, blank, last = translator.translate(["Hi.", "", " ", "Bye."])
    assert first and last
    assert (empty, blank) == ("", "")
    assert translator.translate([]) == []


@pytest.mark.parametrize(("texts", "options"), [("Hi.", {}), ([None], {}), (["Hi."], {"beam": 0})])
def test_wrong_arguments(translator, texts, options):
    with pytest.raises(NmtError):
        translator.translate(texts, **options)


def test_batch_size_and_order_change_nothing(translator, starter):
    texts = [pair.source for pair in starter.pairs[::1000]]
    expected = dict(zip(texts, translator.translate(texts, batch_size=1), strict=True))
    assert len(set(expected.values())) == 20
    for batch_size in (7, 20):
        random.Random(batch_size).shuffle(texts)
        assert translator.translate(texts, batch_size=batch_size) == [expected[t] for t in texts]


def test_spellings_of_the_same_text_agree(translator):
    text = "Tom doesn't open the Tür."
    others = [unicodedata.normalize("NFD", text), text.replace("'", "’")]
    others += [text.replace(" ", space) for space in "\u00a0\u202f\u2028\x85\f\r"]
    assert len({(t.text, t.score) for t in translator.translate_in_detail([text, *others])}) == 1


def test_long_lines_are_translated_whole(translator, starter):
    sentences = [pair.source for pair in starter.pairs[::500]]
    endless = "and the dog opens the door " * 350
    line, long, after = translator.translate([" ".join(sentences), endless, sentences[0]])
    assert line == " ".join(translator.translate(sentences))
    assert len(long.split()) > 700
    assert [after] == translator.translate(sentences[:1])


@pytest.mark.parametrize(
    "sentences",
    [
        ["Go.", "Now!", "Why?"],
        ["Mr. Smith met Dr. J. Jones in the U.S. Army.", "So did I.", "It cost 3.50 in all."],
        ['"Who?" he asked.', '"Me."', "Well... fine."],
    ],
)
def test_sentence_splitting(sentences):
    assert split_sentences(" ".join(sentences)) == sentences
    assert split_sentences("你好。走吧！") == ["你好。", "走吧！"]


def test_cutting_a_sentence_loses_no_token(translator):
    tokenizer, rng = translator.tokenizers.source, random.Random(0)
    for _ in range(50):
        ids = tokenizer.encode(
            " ".join("xy" * rng.randint(1, 9) for _ in range(rng.randint(1, 30)))
        )
        limit = rng.randint(1, 30)
        runs = split_tokens(ids, limit, tokenizer)
        assert [token for run in runs for token in run] == ids
        assert all(0 < len(run) <= limit for run in runs)


def test_a_model_that_never_ends_is_stopped_and_flagged(copy, capsys):
    weights = copy.weights()
    weights["softmax/bias"][EOS] = -1e4
    weights["softmax/bias"][:EOS] = 50  # and wants to write special tokens
    copy.write_weights(weights)
    translator = load(copy.path)
    short, long = translator.translate_in_detail(["Tom.", "Tom opens the old door today."])
    assert short.truncated and long.truncated
    assert 0 < len(short.text) < len(long.text) < 500
    assert "<" not in translator.translate(["Tom."])[0]
    assert "cut off" in capsys.readouterr().err


def test_attention_by_words_and_by_pieces(translator):
    words = translator.attend("Łódź opens the door.", "Łódź macht die Tür auf.")
    assert words.source == ["Łódź", "opens", "the", "door", ".", "</s>"]
    assert words.target == ["Łódź", "macht", "die", "Tür", "auf", ".", "</s>"]
    pieces = translator.attend("Łódź opens the door.", words=False)
    assert len(pieces.source) > len(words.source)
    assert [pieces.translation] == translator.translate(["Łódź opens the door."])
    for alignment in (words, pieces):
        np.testing.assert_allclose(alignment.weights.sum(1), 1, atol=1e-5)
    with pytest.raises(NmtError, match="1 to 127 tokens"):
        translator.attend("the " * 500)


def test_a_swapped_tokenizer_is_refused(copy, small_corpus):
    other = SubwordTokenizer.fit([pair.target for pair in small_corpus.pairs], 400)
    (copy.path / "subwords.model").write_bytes(other.to_bytes())
    with pytest.raises(NmtError, match="not the tokenizer of this model"):
        load(copy.path)


def test_cut_weights_are_refused(copy):
    copy.weights_file.write_bytes(copy.weights_file.read_bytes()[:-100])
    with pytest.raises(NmtError, match="damaged"):
        load(copy.path)


def test_a_newer_format_is_refused(copy):
    copy.description_file.write_text(json.dumps({"format": 99}))
    with pytest.raises(NmtError, match="upgrade"):
        load(copy.path)


def test_another_file_is_scored_without_the_rows_trained_on(translator, starter):
    splits = split_corpus(starter, translator.config.data)
    seen = [Pair(pair.source.lower(), pair.target) for pair in splits.train[:5]]
    second_reference = Pair(splits.test[0].source, "Anders gesagt.")
    result = evaluate(translator, Corpus("mine", [*seen, *splits.test[:7], second_reference]))
    assert (result.scores["skipped_as_trained_on"], result.scores["sentences"]) == (5, 7)
    assert result.references[0] == [splits.test[0].target, "Anders gesagt."]
    with pytest.raises(NmtError, match="nothing to score"):
        evaluate(translator, Corpus("seen", seen))

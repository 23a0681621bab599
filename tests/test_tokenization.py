import random

import pytest

from nmtlib.config import TokenizerConfig
from nmtlib.corpus.cleaning import normalize
from nmtlib.corpus.pairs import Pair
from nmtlib.tokenization import BOS, EOS, PAD, UNK, SubwordTokenizer, WordTokenizer, fit_tokenizers

AWKWARD = ["Schön, 3 große Füße!", "Łódź 🙂", "m²", "a\u200cb\u200dc", "<s> </s> <unk> <0x41>"]


@pytest.fixture(scope="module")
def subwords(small_corpus):
    return fit_tokenizers(small_corpus.pairs, TokenizerConfig(vocabulary_size=500)).source


@pytest.mark.parametrize("text", AWKWARD)
def test_subwords_give_text_back(subwords, text):
    ids = subwords.encode(text)
    assert min(ids) > EOS
    assert subwords.decode([BOS, *ids, EOS, PAD]) == text


def test_random_text_survives_both_kinds(subwords):
    rng = random.Random(0)
    texts = [normalize("".join(rng.choices("abß ,.'\"-(猫🙂7न्", k=20))) for _ in range(200)]
    for tokenizer in (subwords, WordTokenizer.fit(texts, 10_000)):
        for text, ids in zip(texts, tokenizer.encode_all(texts), strict=True):
            assert tokenizer.decode(ids) == text
            assert [n for span in tokenizer.word_spans(ids) for n in ids[span]] == ids


def test_words_report_unknowns():
    words = WordTokenizer.fit(["Tom sings.", "Tom runs."], size=6)
    assert words.vocabulary[4:] == ["▁Tom", "."]
    assert words.encode("Tom Łódź.") == [4, UNK, 5]
    assert words.decode([4, UNK, 5]) == "Tom <unk>."
    assert words.unknown_words("Tom visits Łódź.") == ["visits", "Łódź"]


def test_pieces_merge_into_words(subwords):
    ids = subwords.encode("Łódź doesn't open, Mary-Ann.")
    words = [subwords.decode(ids[span]).strip() for span in subwords.word_spans(ids)]
    assert words == ["Łódź", "doesn't", "open", ",", "Mary-Ann", "."]


def test_the_size_adapts_and_says_so(small_corpus, capsys):
    few = fit_tokenizers(small_corpus.pairs[:50], TokenizerConfig(vocabulary_size=8000)).source
    assert len(few) < 8000
    assert f"{len(few):,} pieces" in capsys.readouterr().err
    chinese = [Pair("a", "".join(map(chr, range(n, n + 10)))) for n in range(0x4E00, 0x5200, 10)]
    wide = fit_tokenizers(chinese, TokenizerConfig(vocabulary_size=300)).target
    assert len(wide) > 1024
    assert "alphabet" in capsys.readouterr().err


def test_a_tokenizer_is_rebuilt_from_its_bytes(subwords):
    assert SubwordTokenizer(subwords.to_bytes()).encode(AWKWARD[0]) == subwords.encode(AWKWARD[0])


def test_rare_words_become_unknown():
    pairs = [Pair("a b a", "x y y")]
    source, target = fit_tokenizers(pairs, TokenizerConfig(kind="words", min_count=2))
    assert (source.unknown_words("a b"), target.unknown_words("x y")) == (["b"], ["x"])

import hashlib
import re

import pytest

from nmtlib import make_config
from nmtlib.config import DataConfig
from nmtlib.corpus.audit import audit, vocabulary_growth
from nmtlib.corpus.cleaning import clean, fold_to_ascii
from nmtlib.corpus.pairs import Corpus, Pair
from nmtlib.corpus.splits import leaked_share, source_hash, source_key, split_corpus
from nmtlib.corpus.starter import aligned_pairs


def numbered(count):
    """Two translations of each sentence, whose source is written in two ways."""
    ways = ("Go {}.", "Geh {}."), ("go {}!", "Lauf {}!")
    words = ["".join(chr(97 + int(digit)) for digit in str(n)) for n in range(count)]
    return Corpus("n", [Pair(s.format(word), t.format(word)) for word in words for s, t in ways])


def test_the_bucket_is_the_documented_hash():
    assert source_key("Don't  GO, Straße!") == "don t go strasse"
    assert source_hash("Go.") == source_hash("go!") == int(hashlib.sha256(b"go").hexdigest(), 16)
    splits = split_corpus(numbered(25_000), DataConfig())
    assert splits.held_out_percent == 4
    assert {source_hash(pair.source) % 100 for pair in splits.test} == {0, 2, 4, 6}
    assert {source_hash(pair.source) % 100 for pair in splits.dev} == {1, 3, 5, 7}


def test_the_sound_split_leaks_nothing_and_the_shuffled_one_does():
    assert leaked_share(split_corpus(numbered(1000), DataConfig())) == 0
    assert leaked_share(split_corpus(numbered(1000), DataConfig(split="shuffle"))) > 0.7


def test_training_sentences_stay_so_when_the_corpus_grows():
    small, large = (split_corpus(numbered(count), DataConfig()) for count in (2000, 30_000))
    assert small.held_out_percent > large.held_out_percent
    assert set(small.train) <= set(large.train)


def test_samples_are_nested_and_share_dev_and_test(starter):
    small, large = (split_corpus(starter, DataConfig(pairs=pairs)) for pairs in (100, 1000))
    assert small.train == large.train[:100]
    assert (small.dev, small.test) == (large.dev, large.test)
    assert small.train != split_corpus(starter, DataConfig(pairs=100, seed=1)).train


@pytest.mark.parametrize(("pairs", "held_out"), [(15_000, 1000), (25_000, 1250), (1500, 100)])
def test_the_report_takes_the_first_pairs_in_its_proportions(pairs, held_out):
    corpus, config = numbered(15_000), make_config(protocol="report", pairs=pairs).data
    splits = split_corpus(corpus, config)
    assert (len(splits.dev), len(splits.test)) == (held_out, held_out)
    first = clean(corpus.pairs, config)[0][:pairs]
    assert sorted(splits.train + splits.dev + splits.test) == sorted(first)


def test_the_reports_cleaning():
    assert fold_to_ascii("Schön, 3 große Füße! B2 don't") == "schon groe fue dont"


def test_cleaning_counts_each_reason():
    good = [Pair("Go.", "Geh."), Pair("I have not seen him for a very long time.", "好久不见。")]
    bad = [good[0], Pair("", "Geh."), Pair("a " * 1500, "b " * 1500), Pair("Hi.", "lang " * 40)]
    assert clean(good + bad, DataConfig()) == (
        good,
        {"duplicate": 1, "empty": 1, "too_long": 1, "length_ratio": 1},
    )


def test_audit():
    pairs = [Pair("Go.", "Geh."), Pair("Go.", "Lauf!"), Pair("Go.", "Geh."), Pair("Tom!", "Tom!")]
    findings = audit(Corpus("x", pairs))
    assert (findings["pairs"], findings["kept"], findings["copies"]) == (4, 3, 1)
    assert (findings["distinct_sources"], findings["sources_with_several_translations"]) == (2, 1)
    assert audit(Corpus("x", [Pair("", "a")]))["kept"] == 0
    assert vocabulary_growth(["A b.", "a c", "d"]) == {1: 2, 2: 3, 3: 4}


def test_the_starter_grammar_and_its_links():
    def linked(sentence):
        source, target = (re.findall(r"\w+|\S", text) for text in sentence.pair)
        return [(target[t], source[s]) for t, s in sentence.links.items()]

    by_source = {sentence.pair.source: sentence for sentence in aligned_pairs()}
    assert linked(by_source["Felix closes the window."]) == [
        ("Felix", "Felix"),
        ("macht", "closes"),
        ("das", "the"),
        ("Fenster", "window"),
        ("zu", "closes"),
    ]
    verbs = {"has", "have", "can", "must", "will"}
    for sentence in aligned_pairs()[::20]:
        clause = sentence.pair.source.partition(" because ")[2].split()
        if verbs & set(clause):
            assert linked(sentence)[-1][1] in verbs  # the finite verb comes last


def test_rare_characters_leave_the_training_side_only():
    pairs = [Pair(f"line {n}", f"Zeile {n}" + (n % 4 == 0) * chr(0x4E00 + n)) for n in range(400)]
    plain, strict = (
        split_corpus(Corpus("lines", pairs), DataConfig(min_character_count=n)) for n in (1, 2)
    )
    assert strict.train == [pair for pair in plain.train if pair.target.isascii()]
    assert strict.dropped == {"rare_character": len(plain.train) - len(strict.train)}
    assert (strict.dev, strict.test) == (plain.dev, plain.test)


def test_purging_removes_the_leak_and_nothing_else():
    leaky, purged = (
        split_corpus(numbered(1000), DataConfig(split=s)) for s in ("shuffle", "purged")
    )
    assert (purged.dev, purged.test) == (leaky.dev, leaky.test)
    assert leaked_share(purged) == 0
    held_out = {source_key(pair.source) for pair in leaky.dev + leaky.test}
    removed = set(leaky.train) - set(purged.train)
    assert {source_key(pair.source) for pair in removed} <= held_out
    assert purged.dropped["held_out_source"] == len(removed)


def test_sides_of_a_chosen_size():
    splits = split_corpus(numbered(25_000), DataConfig(held_out=1500))
    assert (len(splits.dev), len(splits.test), splits.held_out_percent) == (1500, 1500, 6)
    assert len({source_key(pair.source) for pair in splits.test}) == 750
    assert leaked_share(splits) == 0


def test_keeping_only_letters():
    pairs = [Pair("Don’t pay $3, José!", "¿Está en États-Unis?")]
    assert clean(pairs, DataConfig(cleaning="letters"))[0] == [
        ("dont pay josé", "está en états unis")
    ]

import random

import pytest

from nmtlib import NmtError, load
from nmtlib.corpus.pairs import Pair
from nmtlib.protection.lexicon import Lexicon
from nmtlib.protection.masking import Masked, mask, misplaced_marks
from nmtlib.protection.spans import ANY_MARK, MARKS, places_of
from nmtlib.protection.swapping import with_swaps
from nmtlib.translation.folder import ModelFolder
from nmtlib.translation.search import Found

A, B = MARKS["name"][:2]
ONE = MARKS["number"][0]
PAIRS = [
    *[Pair(f"I think Tom has {n} dogs.", f"Ich glaube, Tom hat {n} Hunde.") for n in range(120)],
    Pair("Where is the dog in Europe?", "Wo ist der Hund in Europa?"),
    Pair("We met Kenji and Akiko, not you.", "Wir trafen Kenji und Akiko, nicht dich."),
    Pair("Pay at the door.", "Zahle an der Tür."),
]


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.fit(PAIRS)


@pytest.mark.parametrize(
    ("sentence", "read", "spans"),
    [
        ("Where is Tom in Europe?", "Where is Tom in Europe?", []),
        ("Kenji met Jean-Luc O'Brien.", f"{A} met {B}.", ["Kenji", "Jean-Luc O'Brien"]),
        (
            "Pay €30 at https://example.org/Ab.",
            f"Pay {A} at {B}.",
            ["€30", "https://example.org/Ab"],
        ),
        ("Pay at a.b@example.org or example.org/pay", f"Pay at {A} or {B}", None),
        ("Tom has 12 000 dogs.", f"Tom has {ONE} dogs.", ["12 000"]),
        ("I ❤️ 猫 dogs", f"I {A} dogs", ["❤️ 猫"]),
        ("- I think 👨‍👩‍👧🎉", "I think", []),
        ("WHERE IS TOM?", "Where is Tom?", []),
        ("Where Is The Dog?", "Where is the dog?", []),
        ("i think tom is NOT in europe", "I think Tom is not in Europe", []),
        ("“Where is Tom?”", '"Where is Tom?"', []),
        ("Priya: 42 🙂", "", []),
    ],
)
def test_what_the_model_reads(lexicon, sentence, read, spans):
    masked = mask(sentence, lexicon)
    assert masked.text == read
    assert spans is None or [text for _, text in masked.spans] == spans


def test_a_model_that_copies_gives_the_sentence_back(lexicon):
    rng = random.Random(0)
    parts = ["dogs", "Tom", "Łódź", "3.5", "€7", "🙂", "x@y.org", "www.a.de/B", "A4", A, "猫", ","]
    for _ in range(300):
        words = ["Where", *rng.choices(parts, k=rng.randint(0, 20)), "dogs"]
        masked = mask(sentence := " ".join(words), lexicon)
        assert masked.restore(masked.text) == sentence
        assert masked.mask_translation(sentence).count("€7") <= masked.text.count("€7")


def test_spans_follow_their_marks_and_none_is_lost(lexicon):
    masked = mask("- Priya met Zoë. 🙂", lexicon)
    assert masked.restore(f"{B} traf {A}.") == "- Zoë traf Priya. 🙂"
    assert masked.restore(f"{B} traf {B}{ONE}.") == "- Zoë traf  Priya. 🙂"
    assert misplaced_marks(masked.text, f"{B} traf {B}{ONE}.") == 3
    assert mask("WHERE IS www.a.de/b?", lexicon).restore(f"Wo ist {A}?") == "WO IST www.a.de/b?"


def test_capitals_are_no_names_where_the_corpus_translates_them():
    nouns = [Pair(f"Das ist ein Ding{'s' * n}.", f"That is a thing, Tom {n}.") for n in range(5)]
    lexicon = Lexicon.fit(nouns + PAIRS[:120])
    masked = mask("Das ist ein Fahrrad von www.a.de.", lexicon)
    assert masked.text == f"Das ist ein Fahrrad von {A}."


@pytest.mark.parametrize(
    ("source", "sentence"),
    [("我有{n}只{word}。", "你看TV吗？"), ("i have {n} {word}.", "We are New")],
)
def test_a_corpus_without_capitals_has_no_names(source, sentence):
    pairs = [Pair(source.format(n=n, word=chr(0x4E00 + n)), f"Es sind {n}.") for n in range(120)]
    lexicon = Lexicon.fit(pairs)
    assert lexicon.kinds == ("number",)
    assert mask(sentence, lexicon) == Masked(sentence)


def test_a_model_reads_only_marks_that_it_could_learn():
    assert mask("We met Priya at 5.", Lexicon.fit(PAIRS[-3:])).text == "We met Priya at 5."
    only_names = Lexicon.fit([Pair("We met Tom at home.", "Wir trafen Tom daheim.")] * 100)
    assert mask("We met Priya at 5.", only_names).text == f"We met {A} at {B}."


def test_swaps_are_the_same_on_both_sides(lexicon):
    swapped = with_swaps(PAIRS, lexicon, seed=0)
    assert swapped == with_swaps(PAIRS, lexicon, seed=0)
    assert not any(misplaced_marks(*pair) for pair in swapped)
    assert {mark for pair in swapped for mark in ANY_MARK.findall(pair.source)} == {
        *MARKS["name"],
        *MARKS["number"],
    }
    assert {pair.source[-1] + pair.target[-1] for pair in swapped[:120]} == {"..", "se"}


def test_a_span_is_found_whole():
    assert places_of("Tom", "Toms Tomate, Atom, Tom") == [0, 19]
    assert places_of("19", "1990, 19er, 219") == [6]
    assert places_of("I", "In") == []


def test_a_trained_model_keeps_names_that_it_never_saw(transformer):
    def translated(name):
        return transformer.translator.translate([f"{name} opens the door."])[0]

    for name in ("Łódź", "Jean-Luc Moreau", "https://example.org/Ab", "€30"):
        assert translated(name) == translated("Tom").replace("Tom", name)
    shouted, bare = transformer.translator.translate(["TOM OPENS THE DOOR.", "tom opens the door."])
    assert (shouted, bare) == (translated("Tom").upper(), translated("Tom"))
    alignment = transformer.translator.attend("Priya opens the door.", "Priya macht die Tür auf.")
    assert (alignment.source[0], alignment.target[0]) == ("Priya", "Priya")
    assert alignment.choices[0].probability > 0.5  # so the name was masked on both sides


def test_a_translation_with_its_marks_wins_over_a_likelier_one(transformer):
    translator = load(transformer.folder)
    encode = translator.tokenizers.target.encode
    ranked = [Found(encode("Er schläft."), -0.1, False), Found(encode(f"{A} schläft."), -1, False)]
    translator.engine.search = lambda sources, search: [ranked] * len(sources)
    assert translator.translate(["Priya sleeps.", "He sleeps."]) == [
        "Priya schläft.",
        "Er schläft.",
    ]


def test_a_name_that_the_model_loses_is_kept_and_reported(transformer, capsys):
    translator = load(transformer.folder)
    found = Found(translator.tokenizers.target.encode("Er schläft."), -0.1, False)
    translator.engine.search = lambda sources, search: [[found]] * len(sources)
    assert translator.translate(["He sleeps.", "Priya sleeps."])[1] == "Er schläft Priya."
    assert "(line 2)" in capsys.readouterr().err


def test_the_lexicon_is_saved_without_its_words(tmp_path, lexicon):
    folder = ModelFolder(tmp_path)
    with pytest.raises(NmtError, match="missing or damaged"):
        folder.lexicon()
    folder.write_lexicon(lexicon)
    assert folder.lexicon() == lexicon
    assert b"Europe" not in folder.lexicon_file.read_bytes()

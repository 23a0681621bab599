"""A synthetic English-German corpus from a small grammar, with known word alignments.

It has gender, case, separable verbs and verb-final clauses, so that attention has something to
show without a download. Its sentences are grammatical and often silly.
"""

import random
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from nmtlib.corpus.pairs import Corpus, Pair

SIZE = 20_000


def _table(text: str) -> list[list[str]]:
    return [entry.strip().split("/") for entry in text.split(",")]


NAMES = ["Tom", "Mary", "Anna", "Paul", "Emma", "Felix", "Nina", "Oskar"]
# English / German / gender
PEOPLE = _table(
    "man/Mann/m, woman/Frau/f, child/Kind/n, teacher/Lehrer/m, doctor/Arzt/m, girl/Mädchen/n,"
    "sister/Schwester/f, brother/Bruder/m, friend/Freund/m, mother/Mutter/f, father/Vater/m,"
    "dog/Hund/m, cat/Katze/f, baker/Bäcker/m, daughter/Tochter/f, guest/Gast/m"
)
THINGS = _table(
    "book/Buch/n, door/Tür/f, window/Fenster/n, letter/Brief/m, car/Auto/n, key/Schlüssel/m,"
    "bag/Tasche/f, table/Tisch/m, bottle/Flasche/f, picture/Bild/n, lamp/Lampe/f, bike/Fahrrad/n,"
    "suitcase/Koffer/m, newspaper/Zeitung/f, box/Kiste/f, coat/Mantel/m, clock/Uhr/f,"
    "gift/Geschenk/n"
)
PLACES = _table("garden/Garten/m, kitchen/Küche/f, house/Haus/n, park/Park/m, city/Stadt/f")
ADJECTIVES = _table(
    "old/alt, new/neu, small/klein, big/groß, beautiful/schön, good/gut, red/rot, green/grün,"
    "strange/seltsam, famous/berühmt"
)
ADVERBS = _table("today/heute, now/jetzt, again/wieder, here/hier, slowly/langsam")
# English: plain / third person / participle. German: stem / participle / separable prefix.
VERBS = _table(
    "buy/buys/bought/kauf/gekauft/, seek/seeks/sought/such/gesucht/,"
    "need/needs/needed/brauch/gebraucht/, paint/paints/painted/mal/gemalt/,"
    "sell/sells/sold/verkauf/verkauft/, show/shows/shown/zeig/gezeigt/,"
    "love/loves/loved/lieb/geliebt/, clean/cleans/cleaned/putz/geputzt/,"
    "hide/hides/hidden/versteck/versteckt/, order/orders/ordered/bestell/bestellt/,"
    "open/opens/opened/mach/gemacht/auf, close/closes/closed/mach/gemacht/zu,"
    "collect/collects/collected/hol/geholt/ab, bring/brings/brought/bring/gebracht/mit,"
    "choose/chooses/chosen/wähl/gewählt/aus, return/returns/returned/bring/gebracht/zurück"
)
# German forms are for: I / he or she / we.
MODALS = _table("can/kann/kann/können, must/muss/muss/müssen, will/werde/wird/werden")
PRONOUNS = [("I", "ich", 0), ("he", "er", 1), ("she", "sie", 1), ("we", "wir", 2)]
OPINIONS = _table(
    "know/knows/weiß/weiß/wissen, believe/believes/glaube/glaubt/glauben,"
    "say/says/sage/sagt/sagen, hope/hopes/hoffe/hofft/hoffen"
)
# By case, then gender: the definite article, the ending of `ein`, and the adjective after each.
DECLENSION = {
    "nominative": {"m": "der//e/er", "f": "die/e/e/e", "n": "das//e/es"},
    "accusative": {"m": "den/en/en/en", "f": "die/e/e/e", "n": "das//e/es"},
    "dative": {"m": "dem/em/en/en", "f": "der/er/en/en", "n": "dem/em/en/en"},
}


@dataclass(eq=False)
class Word:
    """An English word and its German translation, linked by being one object."""

    english: str
    german: str


class Clause(NamedTuple):
    english: list[Word]
    german: list[tuple[str, Word | None]]  # each word, and the English word it comes from


class AlignedPair(NamedTuple):
    pair: Pair
    links: dict[int, int]  # target word -> source word; punctuation counts as a word, unlinked


def _noun_phrase(rng: random.Random, nouns: list[list[str]], case: str) -> list[Word]:
    english, german, gender = rng.choice(nouns)
    article, ending, weak, mixed = DECLENSION[case][gender].split("/")
    determiner, stem = rng.choice([("the", ""), ("the", ""), ("a", "ein"), ("my", "mein")])
    words = [Word(english, german)]
    if rng.random() < 0.35:
        adjective, adjective_stem = rng.choice(ADJECTIVES)
        words.insert(0, Word(adjective, adjective_stem + (mixed if stem else weak)))
    if determiner == "a" and words[0].english[0] in "aeiou":
        determiner = "an"
    return [Word(determiner, stem + ending if stem else article), *words]


def _subject(rng: random.Random) -> tuple[list[Word], int]:
    """The words, and which of the three verb forms they take."""
    draw = rng.random()
    if draw < 0.35:
        english, german, form = rng.choice(PRONOUNS)
        return [Word(english, german)], form
    if draw < 0.6:
        name = rng.choice(NAMES)
        return [Word(name, name)], 1
    return _noun_phrase(rng, PEOPLE, "nominative"), 1


def _german(words: list[Word]) -> list[tuple[str, Word | None]]:
    return [(word.german, word) for word in words]


def _clause(rng: random.Random, order: str) -> Clause:
    """A `main` clause, a `subordinate` one (verb last) or a `question` (verb first)."""
    subject, form = _subject(rng)
    plain, third, participle, stem, german_participle, prefix = rng.choice(VERBS)
    thing = _noun_phrase(rng, THINGS, "accusative")
    extra: list[Word] = []
    if (draw := rng.random()) < 0.25:
        extra = [Word(*rng.choice(ADVERBS))]
    elif draw < 0.45:
        extra = [Word(*rng.choice([("in", "in"), ("behind", "hinter")]))]
        extra += _noun_phrase(rng, PLACES, "dative")
    middle = _german(thing + extra)

    tense = rng.choice(["modal", "perfect"] + ["present"] * 2 * (order != "question"))
    if tense == "present":
        finite = Word(third if form == 1 else plain, stem + ("e", "t", "en")[form])
        english = [*subject, finite, *thing, *extra]
        if order == "subordinate":
            return Clause(english, [*_german(subject), *middle, (prefix + finite.german, finite)])
        particle = [(prefix, finite)] if prefix else []
        return Clause(english, [*_german([*subject, finite]), *middle, *particle])

    if tense == "modal":
        modal, *forms = rng.choice(MODALS)
        finite, verb = Word(modal, forms[form]), Word(plain, f"{prefix}{stem}en")
    else:
        finite = Word("has" if form == 1 else "have", ("habe", "hat", "haben")[form])
        verb = Word(participle, prefix + german_participle)
    opening = [finite, *subject] if order == "question" else [*subject, finite]
    english = [*opening, verb, *thing, *extra]
    if order == "subordinate":
        return Clause(english, [*_german(subject), *middle, *_german([verb, finite])])
    return Clause(english, [*_german(opening), *middle, *_german([verb])])


def _sentence(rng: random.Random) -> AlignedPair:
    kind = rng.choice(["main", "main", "question", "that", "because"])
    if kind == "that":
        subject, form = _subject(rng)
        plain, third, *forms = rng.choice(OPINIONS)
        words = [*subject, Word(third if form == 1 else plain, forms[form])]
        english, german = words, _german(words)
    else:
        english, german = _clause(rng, "question" if kind == "question" else "main")
    if kind in ("that", "because"):
        link = Word(kind, "dass" if kind == "that" else "weil")
        second = _clause(rng, "subordinate")
        english = [*english, link, *second.english]
        german = [*german, (",", None), *_german([link]), *second.german]

    def write(words: list[str]) -> str:
        text = " ".join(words).replace(" ,", ",")
        return text[0].upper() + text[1:] + ("?" if kind == "question" else ".")

    pair = Pair(write([word.english for word in english]), write([text for text, _ in german]))
    links = {n: english.index(origin) for n, (_, origin) in enumerate(german) if origin}
    return AlignedPair(pair, links)


@cache
def aligned_pairs() -> list[AlignedPair]:
    """The corpus with its alignments, shortest first like an Anki file."""
    rng = random.Random(0)
    distinct: dict[str, AlignedPair] = {}
    while len(distinct) < SIZE:
        sentence = _sentence(rng)
        distinct[sentence.pair.source] = sentence
    return sorted(distinct.values(), key=lambda sentence: len(sentence.pair.source))


def starter_corpus() -> Corpus:
    return Corpus("starter", [sentence.pair for sentence in aligned_pairs()], synthetic=True)

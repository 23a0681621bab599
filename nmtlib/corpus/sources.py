"""The corpora that have a name, and where their publishers keep them."""

from typing import NamedTuple

from nmtlib.corpus.download import Remote

Part = tuple[Remote, ...]  # one file of pairs, or two aligned files
_GITHUB = "https://raw.githubusercontent.com"
_TATOEBA_CODES = (
    "ara bul ces cmn dan deu ell fin fra heb hin hun ind ita jpn kor mar nld pol por ron rus "
    "spa swe tur ukr vie"
)


class Entry(NamedTuple):
    languages: tuple[str, str]
    train: tuple[Part, ...]  # read one after another
    dev: Part | None = None
    test: Part | None = None


def _tatoeba(code: str) -> Part:
    return (Remote(f"{code}-eng.zip", (f"https://www.manythings.org/anki/{code}-eng.zip",)),)


def _news(name: str, *years: str) -> Part:
    base = f"{_GITHUB}/Helsinki-NLP/OPUS-MT-testsets/master/testsets/fra-eng"
    return tuple(
        Remote(f"newstest-fr-en/{name}.{short}.gz", tuple(f"{base}/{y}.{long}" for y in years))
        for short, long in (("fr", "fra"), ("en", "eng"))
    )


def _multi30k(name: str) -> Part:
    base = f"{_GITHUB}/multi30k/dataset/master/data/task1/raw"
    files = (f"{name}.{language}.gz" for language in ("en", "de"))
    return tuple(Remote(f"multi30k/{file}", (f"{base}/{file}",)) for file in files)


_EUROPARL = tuple(
    Remote(
        f"europarl-fr-en/train.{language}.gz",
        ("https://www.statmt.org/europarl/v7/fr-en.tgz",),
        f"europarl-v7.fr-en.{language}",
        20_000,
    )
    for language in ("fr", "en")
)
_SMALL_VOCAB = tuple(
    Remote(
        f"small-vocab/{file}.gz",
        (f"{_GITHUB}/udacity/deep-learning/master/language-translation/data/{file}",),
    )
    for file in ("small_vocab_en", "small_vocab_fr")
)
_OLD_NEWS = _news(
    "news2008-2012",
    "news-test2008",
    "newssyscomb2009",
    *(f"newstest{year}" for year in range(2009, 2013)),
)
_WMT_SIDES = _news("newstest2013", "newstest2013"), _news("newstest2014", "newstest2014")

CATALOGUE = {
    **{f"tatoeba-{c}": Entry(("en", c), (_tatoeba(c),)) for c in _TATOEBA_CODES.split()},
    "europarl-fr-en": Entry(("fr", "en"), (_EUROPARL,)),
    "wmt-fr-en": Entry(("fr", "en"), (_EUROPARL, _OLD_NEWS), *_WMT_SIDES),
    "wmt-tatoeba-fr-en": Entry(("fr", "en"), (_EUROPARL, _OLD_NEWS, _tatoeba("fra")), *_WMT_SIDES),
    "small-vocab": Entry(("en", "fr"), (_SMALL_VOCAB,)),
    "multi30k": Entry(
        ("en", "de"), (_multi30k("train"),), _multi30k("val"), _multi30k("test_2016_flickr")
    ),
}

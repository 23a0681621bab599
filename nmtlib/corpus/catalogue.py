"""Corpora by name or path."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nmtlib.corpus.download import fetch
from nmtlib.corpus.formats import Reading, read_aligned, read_file, with_columns
from nmtlib.corpus.pairs import SYNTHETIC_LABEL, Corpus
from nmtlib.corpus.sources import CATALOGUE, Part
from nmtlib.corpus.starter import starter_corpus
from nmtlib.errors import NmtError, NoNetworkError
from nmtlib.log import log

Files = str | Path | Sequence[str | Path] | None  # one file of pairs, or two aligned files


def load_corpus(
    corpus: str | Path,
    target_file: str | Path | None = None,
    encoding: str = "utf-8",
    *,
    columns: Sequence[str] | str | None = None,
    reverse: bool = False,
    sheet: str | None = None,
    dev: Files = None,
    test: Files = None,
) -> Corpus:
    """Read a catalogue name, a file of pairs, or two aligned files.

    `columns` are the source's and the target's: headings, languages, or numbers from 1. `dev` and
    `test` are files of the same kind, to use in place of sides cut from the corpus.
    """
    reading = Reading(encoding, columns, sheet)
    dev_pairs, test_pairs = (_read(side, reading).pairs if side else None for side in (dev, test))
    files = [corpus] if target_file is None else [corpus, target_file]
    loaded = _read(files, reading)
    loaded = replace(loaded, dev=dev_pairs or loaded.dev, test=test_pairs or loaded.test)
    return loaded.reversed() if reverse else loaded


def _read(files: str | Path | Sequence[str | Path], reading: Reading) -> Corpus:
    first, *others = [files] if isinstance(files, str | Path) else files
    if len(others) > 1:
        raise NmtError(f"give one file of pairs or two aligned files, not {len(others) + 1}")
    path = Path(first).expanduser()
    if others:
        loaded = read_aligned(path, Path(others[0]), reading)
    elif first == "starter":
        loaded = with_columns(starter_corpus(), ("en", "de"), reading.columns)
    elif first in CATALOGUE:
        languages = CATALOGUE[str(first)].languages
        loaded = with_columns(_read_named(str(first)), languages, reading.columns)
    elif path.exists():
        loaded = read_file(path, reading)
    else:
        raise NmtError(
            f"{first} is neither a file nor a corpus name (starter, {', '.join(CATALOGUE)})"
        )
    if not loaded.pairs:
        raise NmtError(f"{first} holds no sentence pairs")
    return loaded


def _read_named(name: str) -> Corpus:
    entry = CATALOGUE[name]

    def read(part: Part) -> Corpus:
        first, *others = fetch(*part)
        if others:
            return read_aligned(first, others[0], Reading())
        return read_file(first, Reading(columns=entry.languages))

    first, *others = map(read, entry.train)
    if others:
        pairs = [pair for part in (first, *others) for pair in part.pairs]
        first = Corpus(name, pairs, lines=range(1, len(pairs) + 1))
    dev, test = (read(side).pairs if side else None for side in (entry.dev, entry.test))
    return replace(first, name=name, dev=dev, test=test)


def load_or_starter(
    corpus: str = "auto", usual: str = "tatoeba-deu", reverse: bool = False
) -> Corpus:
    """The notebooks' reader: `auto` is the `usual` corpus or, only without a network, `starter`.

    `reverse` turns the usual one round.
    """
    if corpus != "auto":
        return load_corpus(corpus)
    try:
        return load_corpus(usual, reverse=reverse)
    except NoNetworkError:
        log.info(f"Using the {SYNTHETIC_LABEL}: no network, and {usual} is not on disk.")
        return starter_corpus()

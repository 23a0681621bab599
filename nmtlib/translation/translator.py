"""Text in, text out."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nmtlib.corpus.cleaning import clean_source, fold_to_ascii, normalize
from nmtlib.errors import NmtError
from nmtlib.log import log
from nmtlib.translation.alignment import Alignment
from nmtlib.translation.ctranslate2_format import model_files
from nmtlib.translation.folder import ModelFolder
from nmtlib.translation.search import Engine, Ids, Search
from nmtlib.translation.sentences import split_sentences, split_tokens

if TYPE_CHECKING:
    from nmtlib.translation.keras_engine import KerasEngine

ENGINES = ("int8", "float32", "keras")
_SPACE_AFTER_CJK_STOP = re.compile(r"(?<=[。！？]) ")


class Translation(NamedTuple):
    text: str
    score: float  # length-normalised log-probability, averaged over the line's sentences
    truncated: bool  # the model never ended a sentence, and was stopped
    unknown_words: list[str]  # source words that a word model could not read


class Translator:
    """`engine` is `keras`, or CTranslate2 in `int8` or `float32`, which runs Transformers only."""

    def __init__(self, folder: str | Path, engine: str | None = None) -> None:
        self.folder = ModelFolder(folder)
        self.description = self.folder.description()
        self.config = self.description.config
        self.tokenizers = self.folder.tokenizers()
        self._weights = self.folder.weights()
        offered = ENGINES if self.config.model.architecture == "transformer" else ("keras",)
        self.engine_name = engine or offered[0]
        if self.engine_name not in offered:
            raise NmtError(f"this model's engines are {', '.join(offered)}; not {engine!r}")

    def __repr__(self) -> str:
        return f"Translator({self.folder.path.name})"

    @cached_property
    def engine(self) -> Engine:
        if self.engine_name == "keras":
            return self.keras
        from nmtlib.translation.ctranslate2_engine import CTranslate2Engine

        return CTranslate2Engine(self.ctranslate2_files(), self.tokenizers, self.engine_name)

    def ctranslate2_files(self) -> dict[str, bytes]:
        assert self.config.model.architecture == "transformer"
        try:
            return model_files(self.config.model, self._weights, self.tokenizers)
        except KeyError as missing:
            raise NmtError(f"the saved weights do not fit config.json, at {missing}") from None

    @cached_property
    def keras(self) -> KerasEngine:
        from nmtlib.translation.keras_engine import KerasEngine

        return KerasEngine(self.description, self._weights)

    def translate(
        self, texts: Iterable[str], beam: int | None = None, batch_size: int | None = None
    ) -> list[str]:
        """One translation for each text, in order. Unknown words and cut-offs are logged."""
        results = self.translate_in_detail(texts, beam, batch_size)
        if unknown := list(dict.fromkeys(w for result in results for w in result.unknown_words)):
            more = f" and {len(unknown) - 10:,} more" if len(unknown) > 10 else ""
            log.warning(f"Not in this model's vocabulary: {', '.join(unknown[:10])}{more}")
        if cut := [str(line) for line, result in enumerate(results, 1) if result.truncated]:
            log.warning(
                f"The model did not end {len(cut):,} of its translations, so they were cut off "
                f"(line {', '.join(cut[:10])})."
            )
        return [result.text for result in results]

    def translate_in_detail(
        self, texts: Iterable[str], beam: int | None = None, batch_size: int | None = None
    ) -> list[Translation]:
        if isinstance(texts, str):
            raise NmtError("translate takes a list of texts: put a single one in [brackets]")
        search = self._search(beam, batch_size)
        source, limit = self.tokenizers.source, self.description.longest_source - 1

        lines = [self._sentences(text) for text in texts]
        runs = [
            [
                tuple(run)
                for text in line
                for run in split_tokens(source.encode(text), limit, source)
            ]
            for line in lines
        ]
        # Each distinct run once, and like lengths together, as a batch waits for its longest.
        distinct: list[Ids] = sorted(dict.fromkeys(run for line in runs for run in line), key=len)
        results = self.engine.search(distinct, search) if distinct else []
        found = dict(zip(distinct, results, strict=True))

        translations = []
        for line, line_runs in zip(lines, runs, strict=True):
            parts = [found[run] for run in line_runs]
            text = normalize(" ".join(self.tokenizers.target.decode(ids) for ids, _, _ in parts))
            translations.append(
                Translation(
                    text=_SPACE_AFTER_CJK_STOP.sub("", text),
                    score=sum(score for _, score, _ in parts) / max(1, len(parts)),
                    truncated=any(truncated for _, _, truncated in parts),
                    unknown_words=[word for text in line for word in source.unknown_words(text)],
                )
            )
        return translations

    def attend(self, text: str, translation: str | None = None, words: bool = True) -> Alignment:
        """Where the model looks while it writes its own translation of a sentence, or yours."""
        if self.config.model.attention == "none":
            raise NmtError("this model has no attention to show")
        source = self.tokenizers.source.encode(" ".join(self._sentences(text)))
        model = self.config.model
        limit = self.config.data.max_tokens if model.masking else self.description.longest_source
        if not 0 < len(source) < limit:
            raise NmtError(f"attention is shown for 1 to {limit - 1} tokens, not {len(source)}")
        if translation is None:
            target = list(self.engine.search([source], self._search())[0].ids)
        else:
            fold = fold_to_ascii if self.config.data.cleaning == "ascii" else normalize
            target = self.tokenizers.target.encode(fold(translation))
            if len(target) > 4 * limit:
                raise NmtError(f"the translation is over the limit of {4 * limit} tokens")
        weights = self.keras.attention(source, target)
        return Alignment.of(source, target, weights, self.tokenizers, words)

    def _search(self, beam: int | None = None, batch_size: int | None = None) -> Search:
        chosen = self.config.override({} if beam is None else {"evaluation.beam": beam}).evaluation
        if batch_size is not None and batch_size < 1:
            raise NmtError(f"batch_size must be at least 1, not {batch_size}")
        batch_size = batch_size or self.engine.batch_rows // chosen.beam
        return Search(chosen.beam, chosen.length_penalty, batch_size)

    def _sentences(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise NmtError(f"only text can be translated, not {text!r}")
        sentences = split_sentences(normalize(text))
        return list(filter(None, (clean_source(s, self.config.data) for s in sentences)))

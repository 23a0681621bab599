"""Text in, text out."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched, compress, islice
from pathlib import Path
from typing import TYPE_CHECKING

from nmtlib.config import MAX_BEAM
from nmtlib.corpus.cleaning import clean_source, clean_target, normalize
from nmtlib.errors import NmtError
from nmtlib.log import log
from nmtlib.protection.masking import Masked, mask, misplaced_marks
from nmtlib.translation.alignment import Alignment
from nmtlib.translation.ctranslate2_format import model_files
from nmtlib.translation.folder import ModelFolder
from nmtlib.translation.lines import Line, Run, Translation
from nmtlib.translation.search import Engine, Found, Search
from nmtlib.translation.sentences import split_sentences, split_tokens

if TYPE_CHECKING:
    from nmtlib.translation.keras_engine import KerasEngine

ENGINES = ("int8", "float32", "keras")
TEXTS_AT_ONCE = 4000


class Translator:
    """`engine` is `keras`, or CTranslate2 in `int8` or `float32`, which runs Transformers only."""

    def __init__(self, folder: str | Path, engine: str | None = None) -> None:
        self.folder = ModelFolder(folder)
        self.description = self.folder.description()
        self.config = self.description.config
        self.tokenizers = self.folder.tokenizers()
        self._weights = self.folder.weights()
        self._lexicon = self.folder.lexicon() if self.config.data.protect else None
        offered = ENGINES if self.config.model.architecture == "transformer" else ("keras",)
        self.engine_name = engine or offered[0]
        if self.engine_name not in offered:
            raise NmtError(f"this model's engines are {', '.join(offered)}; not {engine!r}")

    def __repr__(self) -> str:
        return f"Translator({self.folder.path.name})"

    def describe(self) -> str:
        weights = sum(array.size for array in self._weights.values())
        return f"{self.config.model.architecture}, {weights:,} weights"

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
        return list(self.stream(texts, beam, batch_size))

    def stream(
        self, texts: Iterable[str], beam: int | None = None, batch_size: int | None = None
    ) -> Iterator[str]:
        """As `translate`, but it holds only a few thousand texts at a time."""
        unknown: dict[str, None] = {}
        cut, unplaced = [], []
        for line, (best,) in enumerate(self.stream_alternatives(texts, 1, beam, batch_size), 1):
            unknown |= dict.fromkeys(best.unknown_words)
            cut += [str(line)] * best.truncated
            unplaced += [str(line)] * bool(best.unplaced)
            yield best.text
        if unknown:
            more = f" and {len(unknown) - 10:,} more" if len(unknown) > 10 else ""
            log.warning(f"Not in this model's vocabulary: {', '.join(islice(unknown, 10))}{more}")
        if unplaced:
            log.warning(
                f"The model found no place for a name or number in {len(unplaced):,} of its "
                f"translations, so that ends the sentence (line {', '.join(unplaced[:10])})."
            )
        if cut:
            log.warning(
                f"The model did not end {len(cut):,} of its translations, so they were cut off "
                f"(line {', '.join(cut[:10])})."
            )

    def translate_in_detail(
        self, texts: Iterable[str], beam: int | None = None, batch_size: int | None = None
    ) -> list[Translation]:
        return [best for (best,) in self.alternatives(texts, 1, beam, batch_size)]

    def alternatives(
        self,
        texts: Iterable[str],
        count: int = 4,
        beam: int | None = None,
        batch_size: int | None = None,
    ) -> list[list[Translation]]:
        """Up to `count` different translations of each text, best first."""
        return list(self.stream_alternatives(texts, count, beam, batch_size))

    def stream_alternatives(
        self,
        texts: Iterable[str],
        count: int = 4,
        beam: int | None = None,
        batch_size: int | None = None,
    ) -> Iterator[list[Translation]]:
        if isinstance(texts, str):
            raise NmtError("translate takes a list of texts: put a single one in [brackets]")
        usual_beam = max(min(count, MAX_BEAM), self.config.evaluation.beam)
        search = self._search(usual_beam if beam is None else beam, batch_size)
        if not 1 <= count <= search.beam:
            raise NmtError(f"a beam of {search.beam} cannot give {count} translations")
        for some in batched(texts, TEXTS_AT_ONCE, strict=False):
            lines = [Line(map(self._mask, self._sentences(text)), self._cut) for text in some]
            found = self._find([run for line in lines for run in line.runs], search)
            yield from (line.translations(found, count, self.tokenizers) for line in lines)

    def source_ids(self, text: str) -> list[int]:
        """What the model reads for one sentence, without the end token."""
        return self.tokenizers.source.encode(self._mask(" ".join(self._sentences(text))).text)

    @property
    def attention_shape(self) -> tuple[int, int]:
        """How many layers attend to the source, and how many heads each has."""
        model = self.config.model
        if model.attention == "none":
            raise NmtError("this model has no attention to show")
        return (
            (model.decoder_layers, model.heads) if model.architecture == "transformer" else (1, 1)
        )

    def attend(
        self,
        text: str,
        translation: str | None = None,
        words: bool = True,
        layer: int | None = None,
        head: int | None = None,
    ) -> Alignment:
        """Where the model looks while it writes its own translation of a sentence, or yours.

        `layer` and `head` count from 1. Without a `head`, it is the mean of the layer's heads.
        """
        layers, heads = self.attention_shape
        for name, number, most in (("layer", layer, layers), ("head", head, heads)):
            if number is not None and not 1 <= number <= most:
                raise NmtError(f"{name} must be from 1 to {most} for this model, not {number}")
        sentence = self._mask(" ".join(self._sentences(text)))
        source = self.tokenizers.source.encode(sentence.text)
        model = self.config.model
        limit = self.config.token_limit if model.masking else self.description.longest_source
        if not 0 < len(source) < limit:
            raise NmtError(f"attention is shown for 1 to {limit - 1} tokens, not {len(source)}")
        if translation is None:
            (ranked,) = self._find([tuple(source)], self._search()).values()
            target = list(ranked[0].ids)
        else:
            cleaned = clean_target(normalize(translation), self.config.data)
            target = self.tokenizers.target.encode(sentence.mask_translation(cleaned))
            if len(target) > 4 * limit:
                raise NmtError(f"the translation is over the limit of {4 * limit} tokens")
        logits, weights = self.keras.look(source, target)
        of_layer = weights[(layer or layers) - 1]  # (heads, target, source)
        chosen = of_layer[head - 1] if head else of_layer.mean(axis=0)
        return Alignment.of(source, target, chosen, logits, self.tokenizers, sentence, words)

    def _find(self, runs: list[Run], search: Search) -> dict[Run, list[Found]]:
        """Each run's translations, best first; only those that misplace the fewest marks."""
        # Each distinct run once, and like lengths together, as a batch waits for its longest.
        distinct = sorted(dict.fromkeys(runs), key=len)
        results = self.engine.search(list(distinct), search) if distinct else []
        found = dict(zip(distinct, results, strict=True))
        for run, ranked in found.items() if self._lexicon else ():
            source = self.tokenizers.source.decode(run)
            faults = [misplaced_marks(source, self.tokenizers.target.decode(f.ids)) for f in ranked]
            found[run] = list(compress(ranked, (count == min(faults) for count in faults)))
        return found

    def _mask(self, sentence: str) -> Masked:
        return mask(sentence, self._lexicon) if self._lexicon else Masked(sentence)

    def _cut(self, text: str) -> list[Run]:
        source, limit = self.tokenizers.source, self.description.longest_source - 1
        return [tuple(run) for run in split_tokens(source.encode(text), limit, source) if run]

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

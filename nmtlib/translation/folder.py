"""The saved model folder. It holds no pickle and no code; docs/model-format.md describes it."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

from nmtlib.config import Config, Section, Sizes
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.files import replacing_by_name, write_atomically
from nmtlib.protection.lexicon import Lexicon
from nmtlib.tokenization import (
    SubwordTokenizer,
    Tokenizer,
    Tokenizers,
    WordPieceTokenizer,
    WordTokenizer,
)

FORMAT = 1
_TOKENIZER_FILES = {"subwords": ["subwords.model"] * 2, "words": ["source.words", "target.words"]}
_READERS: dict[str, Callable[[bytes], Tokenizer]] = {
    ".model": SubwordTokenizer,
    ".words": WordTokenizer,
    ".wordpieces": WordPieceTokenizer,
}


def write_tensors(path: Path, tensors: dict[str, np.ndarray], notes: dict[str, str]) -> None:
    with replacing_by_name(path) as partial:  # as bytes, they would be copied twice in memory
        try:
            safetensors.numpy.save_file(tensors, partial, notes)
        except safetensors.SafetensorError as error:
            raise NmtError(f"cannot write {path}: {error}") from None


def read_tensors(path: Path) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (OSError, safetensors.SafetensorError) as error:
        raise NmtError(f"{path} is missing or damaged ({error})") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Description(Section):
    """The content of config.json."""

    format: int = FORMAT
    config: Config
    source_vocabulary: int
    target_vocabulary: int
    longest_source: int
    tokenizer_hashes: list[str]
    corpus: str
    corpus_fingerprint: str
    held_out_percent: int | None
    extra_fingerprint: str = ""

    @classmethod
    def of(cls, config: Config, corpus: Corpus, tokenizers: Tokenizers, **rest: Any) -> Self:
        return cls(
            config=config,
            source_vocabulary=len(tokenizers.source),
            target_vocabulary=len(tokenizers.target),
            tokenizer_hashes=[_digest(tokenizer.to_bytes()) for tokenizer in tokenizers],
            corpus=corpus.label,
            corpus_fingerprint=corpus.fingerprint,
            extra_fingerprint=corpus.extra_fingerprint,
            **rest,
        )

    @property
    def tokenizer_files(self) -> list[str]:
        """The source's and the target's, which may be one."""
        source, target = _TOKENIZER_FILES[self.config.tokenizer.kind]
        return ["source.wordpieces" if self.config.model.pretrained else source, target]

    @property
    def sizes(self) -> Sizes:
        joint = len(set(self.tokenizer_files)) == 1
        return Sizes(self.source_vocabulary, self.target_vocabulary, joint, self.longest_source)


class ModelFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        self.description_file = self.path / "config.json"
        self.weights_file = self.path / "weights.safetensors"
        self.sources_file = self.path / "training_sources.safetensors"
        self.lexicon_file = self.path / "lexicon.safetensors"
        self.checkpoint_file = self.path / "checkpoint.safetensors"
        self.record_file = self.path / "record.json"

    def description(self) -> Description:
        values = self._json(self.description_file)
        if not isinstance(values, dict) or not isinstance(values.get("format"), int):
            raise NmtError(f"{self.path} is not an nmtlib model: its config.json has no format")
        if values["format"] > FORMAT:
            raise NmtError(f"{self.path} has model format {values['format']}: upgrade nmtlib")
        return Description.check(values)

    def record(self) -> dict[str, Any]:
        return self._json(self.record_file)

    def tokenizers(self) -> Tokenizers:
        description = self.description()
        hashes = dict(zip(description.tokenizer_files, description.tokenizer_hashes, strict=False))
        loaded = []
        for name, expected in hashes.items():
            content = self._bytes(self.path / name)
            if _digest(content) != expected:
                raise NmtError(f"{self.path / name} is not the tokenizer of this model")
            loaded.append(_READERS[Path(name).suffix](content))
        return Tokenizers(loaded[0], loaded[-1])

    def weights(self) -> dict[str, np.ndarray]:
        if not self.weights_file.exists() and not self.record_file.exists():
            raise NmtError(f"{self.path} has no weights yet: train it for at least one epoch")
        weights, notes = read_tensors(self.weights_file)
        if notes != self._weight_notes():
            raise NmtError(f"{self.weights_file} was trained with another tokenizer")
        return weights

    def training_sources(self) -> set[int]:
        """`short_hash` of each source that the model trained on."""
        return set(read_tensors(self.sources_file)[0]["hashes"].tolist())

    def write_setup(
        self, description: Description, tokenizers: Tokenizers, sources: np.ndarray
    ) -> None:
        """All that is known before training. config.json comes first, and claims the folder."""
        write_atomically(self.description_file, description.model_dump_json(indent=1))
        for name, tokenizer in dict(
            zip(description.tokenizer_files, tokenizers, strict=True)
        ).items():
            write_atomically(self.path / name, tokenizer.to_bytes())
        write_tensors(self.sources_file, {"hashes": sources}, {})

    def lexicon(self) -> Lexicon:
        tensors, notes = read_tensors(self.lexicon_file)
        rules = json.loads(notes["rules"])
        return Lexicon(frozenset(tensors["hashes"].tolist()), tuple(rules.pop("kinds")), **rules)

    def write_lexicon(self, lexicon: Lexicon) -> None:
        rules = dict(vars(lexicon))
        hashes = np.array(sorted(rules.pop("hashes")), np.uint32)
        write_tensors(self.lexicon_file, {"hashes": hashes}, {"rules": json.dumps(rules)})

    def write_weights(self, weights: dict[str, np.ndarray]) -> None:
        write_tensors(self.weights_file, weights, self._weight_notes())

    def write_record(self, record: dict[str, Any]) -> None:
        write_atomically(self.record_file, json.dumps(record, indent=1))

    def _weight_notes(self) -> dict[str, str]:
        return {"tokenizers": " ".join(self.description().tokenizer_hashes)}

    def _bytes(self, file: Path) -> bytes:
        try:
            return file.read_bytes()
        except OSError as error:
            raise NmtError(f"no model at {self.path}: {file.name}: {error.strerror}") from None

    def _json(self, file: Path) -> Any:
        content = self._bytes(file)
        try:
            return json.loads(content)
        except ValueError as error:
            raise NmtError(f"{file} is damaged ({error})") from None

"""Text to ids and back: whole words, SentencePiece subwords or BERT's pieces, behind one interface.

All kinds mark a piece that follows a space with `▁`, so joining pieces restores the text.
"""

import io
import json
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import sentencepiece

from nmtlib.config import TokenizerConfig
from nmtlib.corpus.pairs import Pair
from nmtlib.errors import import_extra
from nmtlib.log import log

PAD, UNK, BOS, EOS = range(4)
SPECIAL_PIECES = ("<pad>", "<unk>", "<s>", "</s>")
SPACE = "▁"
_FIT_SENTENCES = 200_000  # more text hardly changes a vocabulary, and costs time and memory


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in text)


class Tokenizer(ABC):
    vocabulary: list[str]  # the piece of each id

    def __len__(self) -> int:
        return len(self.vocabulary)

    @abstractmethod
    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        """The ids of each text, without start or end tokens."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """What the constructor takes."""

    def encode(self, text: str) -> list[int]:
        return self.encode_all([text])[0]

    def decode(self, ids: Sequence[int]) -> str:
        """The text of `ids`. Padding, start and end tokens are left out."""
        pieces = (" <unk>" if n == UNK else self.vocabulary[n] if n > EOS else "" for n in ids)
        return "".join(pieces).replace(SPACE, " ").strip()

    def pieces(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary[token] for token in ids]

    def unknown_words(self, text: str) -> list[str]:
        """The words of `text` that the model will read as `<unk>`."""
        return []

    def word_spans(self, ids: Sequence[int]) -> list[slice]:
        """Which ids make up each word. Punctuation and special tokens stand alone."""
        starts, previous_alone = [], True
        for position, piece in enumerate(self.pieces(ids)):
            alone = ids[position] <= EOS or (piece not in "'-" and is_punctuation(piece))
            follows_bare_space = position > 0 and self.vocabulary[ids[position - 1]] == SPACE
            if (alone or previous_alone or piece.startswith(SPACE)) and not follows_bare_space:
                starts.append(position)
            previous_alone = alone or (
                piece != SPACE and piece[0] == SPACE and is_punctuation(piece[1:])
            )
        return [slice(*ends) for ends in zip(starts, [*starts[1:], len(ids)], strict=False)]


class WordTokenizer(Tokenizer):
    """One id for each frequent word. Any other word becomes `<unk>`, and is lost."""

    def __init__(self, saved: bytes) -> None:
        self.vocabulary = json.loads(saved)
        self._ids = {piece: n for n, piece in enumerate(self.vocabulary) if n > EOS}

    @classmethod
    def fit(cls, texts: Sequence[str], size: int, min_count: int = 1) -> Self:
        counts = Counter(piece for text in texts for piece in cls.split(text))
        commonest = counts.most_common(size - len(SPECIAL_PIECES))
        frequent = [piece for piece, count in commonest if count >= min_count]
        return cls(json.dumps([*SPECIAL_PIECES, *frequent], ensure_ascii=False).encode())

    @staticmethod
    def split(text: str) -> list[str]:
        """Cut at spaces, then peel punctuation off both ends of each word."""
        pieces = []
        for word in text.split():
            start, end = 0, len(word)
            while start < end and is_punctuation(word[start]):
                start += 1
            while start < end and is_punctuation(word[end - 1]):
                end -= 1
            first, *rest = filter(None, [*word[:start], word[start:end], *word[end:]])
            pieces += [SPACE + first, *rest]
        return pieces

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return [[self._ids.get(piece, UNK) for piece in self.split(text)] for text in texts]

    def unknown_words(self, text: str) -> list[str]:
        return [piece.lstrip(SPACE) for piece in self.split(text) if piece not in self._ids]

    def to_bytes(self) -> bytes:
        return json.dumps(self.vocabulary, ensure_ascii=False).encode()


class SubwordTokenizer(Tokenizer):
    """Byte-pair encoding. A character never seen is spelled in bytes, so nothing is unknown."""

    def __init__(self, saved: bytes) -> None:
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=saved)
        self.vocabulary = self._processor.id_to_piece(list(range(len(self._processor))))

    @classmethod
    def fit(cls, texts: Sequence[str], size: int) -> Self:
        texts = texts[:: 1 + len(texts) // _FIT_SENTENCES]
        smallest = len(set("".join(texts)) | {" "}) + 256 + len(SPECIAL_PIECES)
        saved = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts),
            model_writer=saved,
            model_type="bpe",
            vocab_size=max(size, smallest),
            hard_vocab_limit=False,
            character_coverage=1.0,
            byte_fallback=True,
            split_digits=True,
            normalization_rule_name="identity",
            max_sentence_length=2**14,
            pad_id=PAD,
            unk_id=UNK,
            bos_id=BOS,
            eos_id=EOS,
            num_threads=1,
            minloglevel=2,
        )
        tokenizer = cls(saved.getvalue())
        if len(tokenizer) != size:
            why = "to hold its alphabet" if len(tokenizer) > size else "as it offers no more"
            log.info(f"Vocabulary: {len(tokenizer):,} pieces for this corpus, not {size:,}, {why}.")
        return tokenizer

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        return self._processor.encode(list(texts))

    def encode(self, text: str) -> list[int]:
        return self._processor.encode(text)  # a list would start threads

    def decode(self, ids: Sequence[int]) -> str:
        return self._processor.decode([int(token) for token in ids if token > EOS])

    def to_bytes(self) -> bytes:
        return self._processor.serialized_model_proto()


class WordPieceTokenizer(Tokenizer):
    """A pretrained BERT's own pieces, with its four special tokens moved to our ids."""

    def __init__(self, saved: bytes) -> None:
        self._saved = saved
        self._theirs = import_extra("tokenizers", "bert").Tokenizer.from_str(saved.decode())
        self._theirs.no_padding()
        self._theirs.no_truncation()
        self._theirs.encode_special_tokens = True  # so that `[SEP]` in a sentence is only text
        special = [self._theirs.token_to_id(f"[{n}]") for n in ("PAD", "UNK", "CLS", "SEP")]
        others = [n for n in range(self._theirs.get_vocab_size()) if n not in special]
        self.their_ids = special + others
        self._our_ids = {theirs: ours for ours, theirs in enumerate(self.their_ids)}
        pieces = map(self._theirs.id_to_token, others)
        marked = (piece[2:] if piece.startswith("##") else SPACE + piece for piece in pieces)
        self.vocabulary = [*SPECIAL_PIECES, *marked]

    def encode_all(self, texts: Sequence[str]) -> list[list[int]]:
        encode = partial(self._theirs.encode, add_special_tokens=False)
        return [[self._our_ids[n] for n in encode(text).ids] for text in texts]

    def unknown_words(self, text: str) -> list[str]:
        encoded = self._theirs.encode(text, add_special_tokens=False)
        spans = zip(encoded.ids, encoded.offsets, strict=True)
        return [text[slice(*span)] for n, span in spans if self._our_ids[n] == UNK]

    def to_bytes(self) -> bytes:
        return self._saved


class Tokenizers(NamedTuple):
    source: Tokenizer
    target: Tokenizer


def fit_tokenizers(pairs: list[Pair], config: TokenizerConfig) -> Tokenizers:
    """Subwords are shared by both languages, so that a name can be copied piece by piece."""
    sources, targets = [pair.source for pair in pairs], [pair.target for pair in pairs]
    size = config.vocabulary_size
    if config.kind == "words":
        sides = (WordTokenizer.fit(side, size, config.min_count) for side in (sources, targets))
        return Tokenizers(*sides)
    joint = SubwordTokenizer.fit(sources + targets, size)
    return Tokenizers(joint, joint)

"""Translating subtitles: sentences are put together from cues, and dealt out to them again."""

import bisect
import itertools
import math
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape, unescape

from nmtlib.corpus.cleaning import normalize
from nmtlib.translation.sentences import split_sentences
from nmtlib.translation.subtitle_files import TAG, Cue, SubtitleFile

LINE_WIDTH = 42  # characters; the usual limit of broadcasters
LONGEST_PAUSE, MOST_CUES = 3.0, 5  # seconds, and cues, that one sentence may span
_DASH = re.compile(r"[-–—]\s*(?=[^\d\s-])|[-–—]\s+")
_DOTS_BEFORE, _DOTS_AFTER = re.compile(r"^(?:\.\.\.|…) ?"), re.compile(r" ?(?:\.\.\.|…)$")
_ENDED = re.compile(r"[.!?。！？:\"”»)\]♪–—-]['’]?$")
_PAUSE = re.compile(r"(?<=[,;:.!?] )|(?<=[，、。])")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


@dataclass
class _Turn:
    """What one speaker says in one cue."""

    cue: Cue
    dash: str
    text: str  # without tags
    tags: list[tuple[float, str]]  # each with how far through the text it is; -1 before the dash
    translated: list[str] = field(default_factory=list)


def translate_subtitles(
    file: SubtitleFile, translate: Callable[[list[str]], list[str]], suffix: str | None = None
) -> str:
    turns = [_turns(cue, file.is_vtt) for cue in file.cues]
    sentences = _sentences([turn for of_cue in turns for turn in of_cue])
    bare = [[_without_dots(text) for _, text in parts] for parts in sentences]
    translations = translate([" ".join(text for _, text, _ in parts) for parts in bare])
    for parts, pieces, translation in zip(sentences, bare, translations, strict=True):
        shares = deal_out(translation, [len(text) for _, text, _ in pieces])
        for (turn, _), (before, _, after), share in zip(parts, pieces, shares, strict=True):
            turn.translated.append(before + (share.rstrip(".,") if after else share) + after)
    texts = [[line for turn in of_cue for line in _lines(turn, file.is_vtt)] for of_cue in turns]
    return file.with_texts(texts, suffix)


def _turns(cue: Cue, escaped: bool) -> list[_Turn]:
    groups: list[list[str]] = []
    for line in cue.lines:
        if not groups or _DASH.match(TAG.sub("", line).lstrip()) or line.startswith("<v"):
            groups.append([])
        groups[-1].append(line)
    turns = []
    for lines in groups:
        parts = TAG.split(" ".join(lines))  # text, tag, text, ...
        texts = [unescape(part) if escaped else part for part in parts[::2]]
        plain = normalize("".join(texts))
        dash = found[0] if (found := _DASH.match(plain)) else ""
        # Letters are counted, so that dashes and spaces do not move a tag.
        *places, total = itertools.accumulate(sum(map(str.isalnum, text)) for text in texts)
        tags = [(at / max(1, total), tag) for at, tag in zip(places, parts[1::2], strict=True)]
        before_dash = len(list(itertools.takewhile(lambda text: not text.strip(), texts)))
        if dash:
            tags[:before_dash] = [(-1, tag) for _, tag in tags[:before_dash]]
        turns.append(_Turn(cue, dash, plain.removeprefix(dash), tags))
    return turns


def _sentences(turns: list[_Turn]) -> list[list[tuple[_Turn, str]]]:
    """Each sentence as its parts, with the turn that each lies in."""
    sentences: list[list[tuple[_Turn, str]]] = []
    for turn in turns:
        for number, text in enumerate(split_sentences(turn.text)):
            open_ = not number and sentences and len(sentences[-1]) < MOST_CUES
            if not (open_ and _goes_on(*sentences[-1][-1], turn, text)):
                sentences.append([])
            sentences[-1].append((turn, text))
    return sentences


def _goes_on(before: _Turn, last_text: str, turn: _Turn, text: str) -> bool:
    if turn.dash or turn.cue is before.cue or turn.cue.start - before.cue.end > LONGEST_PAUSE:
        return False
    if _DOTS_AFTER.search(last_text):
        return bool(_DOTS_BEFORE.match(text)) or text[0].islower()
    is_caption = text[0] in "[(♪" or text.isupper() != last_text.isupper()
    has_words = all(any(map(str.isalpha, part)) for part in (last_text, text))
    return has_words and not is_caption and not _ENDED.search(last_text)


def _without_dots(text: str) -> tuple[str, str, str]:
    """Dots that lead into a part, the part, and dots that trail off."""
    before = found[0] if (found := _DOTS_BEFORE.match(text)) else ""
    after = found[0] if (found := _DOTS_AFTER.search(text[len(before) :])) else ""
    return before, text[len(before) : len(text) - len(after)], after


def _breaks(text: str) -> list[int]:
    """Where a word begins, but for the first; in Chinese, Japanese or Thai, any letter."""
    return [
        n
        for n in range(1, len(text))
        if text[n - 1].isspace() or (_UNSPACED.match(text[n]) and text[n].isalpha())
    ]


def deal_out(text: str, lengths: list[int]) -> list[str]:
    """Cut `text` in proportion to `lengths`, after punctuation if there is some nearby."""
    breaks = _breaks(text)
    if len(breaks) < len(lengths) - 1:
        return [text] * len(lengths)  # too short to share, so it stays on the screen
    cuts, free = [0], 0  # `free` is the first break not yet passed
    for done, length in enumerate(itertools.accumulate(lengths[:-1]), 1):
        ideal = len(text) * length / max(1, sum(lengths))
        costs = {
            n: abs(breaks[n] - ideal) - 12 * bool(_PAUSE.match(text, breaks[n]))
            for n in range(free, len(breaks) - (len(lengths) - 1 - done))
        }
        free = min(costs, key=costs.__getitem__) + 1
        cuts.append(breaks[free - 1])
    return [text[start:end].strip() for start, end in itertools.pairwise([*cuts, len(text)])]


def _lines(turn: _Turn, escaped: bool) -> list[str]:
    """The translation in lines of about equal length, with the tags as far through it as before."""
    text = wrap(turn.dash + " ".join(turn.translated))
    places = [len(turn.dash), *(at for at in _breaks(text) if at > len(turn.dash)), len(text)]
    parts, position = [], 0
    for share, tag in turn.tags:
        after = min(bisect.bisect(places, share * len(text), 1), len(places) - 1)
        place = min(places[after - 1 : after + 1], key=lambda at: abs(at - share * len(text)))
        if tag.startswith("</"):  # it closes a word, and holds one at least
            place = max(place, places[min(bisect.bisect(places, position), len(places) - 1)])
            place -= text[place - 1 : place].isspace()
        place = max(position, place) if share >= 0 else 0
        parts += [text[position:place], tag]
        position = place
    parts.append(text[position:])
    parts[::2] = [escape(part, quote=False) if escaped else part for part in parts[::2]]
    return "".join(parts).split("\n") if text or turn.tags else turn.cue.lines[:1]


def wrap(text: str) -> str:
    """As few lines as fit, and the narrowest width that needs no more."""
    unspaced = len(_UNSPACED.findall(text)) > len(text) / 2
    widest = LINE_WIDTH // 2 if unspaced else LINE_WIDTH

    def lines(width: int) -> list[str]:
        return textwrap.wrap(text, width, break_long_words=unspaced, break_on_hyphens=False)

    fewest = len(lines(widest))
    widths = range(min(widest, math.ceil(len(text) / (fewest + 1))) or 1, widest + 1)
    return "\n".join(next(found for width in widths if len(found := lines(width)) <= fewest))

"""SRT and WebVTT files, in which only the text of cues is ever rewritten.

Subtitle libraries keep what their own model of a cue holds, and lose WebVTT's names, positions,
notes and styles.
"""

import re
from collections.abc import Sequence
from html import escape, unescape
from typing import NamedTuple

from nmtlib.errors import NmtError

SUFFIXES = (".srt", ".vtt")
TAG = re.compile(r"(</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\})")  # <i>, <00:01.000>, {\an8}
_TIME = r"\s*((?:\d{1,6}:){1,2}\d\d?(?:[.,:]\d{1,3})?)\s*"
_TIMING = re.compile(rf"{_TIME}--?>{_TIME}(?:\s|$)")
_LIKE_A_TIMING = re.compile(r"[\s\d:.,-]*-->|(?=.*-->).*\d:\d|(?!NOTE)[^<]*\d:\d\d[.,]\d{3}")


class Cue(NamedTuple):
    start: float  # seconds
    end: float
    lines: list[str]
    place: slice  # of those lines in the file


class SubtitleFile:
    def __init__(self, lines: list[str], name: str) -> None:
        self.lines = lines
        self.is_vtt = next(filter(str.strip, lines), "").lstrip().startswith("WEBVTT")
        timings = {n: found for n, line in enumerate(lines) if (found := _TIMING.match(line))}
        for number, line in enumerate(lines):
            if number not in timings and _LIKE_A_TIMING.match(line):
                raise NmtError(f"line {number + 1:,} of {name} has a time that cannot be read")
        if not timings:
            raise NmtError(f"{name} has no cues: no line reads like 00:00:01,000 --> 00:00:02,000")
        starts = list(timings)
        numbered = any(line.strip().isdecimal() for line in lines[: starts[0]])
        self.cues = []
        for timing, following in zip(starts, [*starts[1:], len(lines)], strict=True):
            place = self._text_lines(timing + 1, following, numbered)
            start, end = map(_seconds, timings[timing].groups())
            self.cues.append(Cue(start, end, list(filter(str.strip, lines[place])), place))

    def _text_lines(self, first: int, following: int, numbered: bool) -> slice:
        filled = [n for n in range(first, following) if self.lines[n].strip()]
        if self.is_vtt:  # after a blank line come notes, and the name of the next cue
            filled = [n for count, n in enumerate(filled) if n == first + count]
        elif numbered and following < len(self.lines) and filled:
            filled = filled[:-1] if self.lines[filled[-1]].strip().isdecimal() else filled
        return slice(first, filled[-1] + 1 if filled else first)

    def with_texts(self, texts: Sequence[list[str]], suffix: str | None = None) -> str:
        """The file with new lines for each cue; in the format of `suffix`, if that names one."""
        lines, position = [], 0
        for cue, text in zip(self.cues, texts, strict=True):
            lines += self.lines[position : cue.place.start] + text
            position = cue.place.stop
        content = "".join(f"{line}\n" for line in lines + self.lines[position:])
        own = SUFFIXES[self.is_vtt]
        return _convert(self.cues, texts, suffix) if suffix in set(SUFFIXES) - {own} else content


def _seconds(time: str) -> float:
    clock, fraction = re.split(r"[.,]|(?<=:\d\d):(?=\d{3})|$", time, maxsplit=1)
    whole = sum(int(part) * 60**power for power, part in enumerate(reversed(clock.split(":"))))
    return whole + float(f"0.{fraction}0")


def _convert(cues: list[Cue], texts: Sequence[list[str]], suffix: str | None) -> str:
    """Numbers, times and text. Only italics, bold and underlining exist in both formats."""
    to_vtt = suffix == ".vtt"

    def time(seconds: float) -> str:
        minutes, thousandths = divmod(round(seconds * 1000), 60_000)
        text = f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"
        return text if to_vtt else text.replace(".", ",")

    def converted(line: str) -> str:
        parts = TAG.split(line)  # text, tag, text, ...
        parts[::2] = [escape(p, quote=False) if to_vtt else unescape(p) for p in parts[::2]]
        parts[1::2] = [tag if re.fullmatch("</?[ibu]>", tag) else "" for tag in parts[1::2]]
        return "".join(parts)

    blocks = [
        "\n".join([str(number), f"{time(cue.start)} --> {time(cue.end)}", *map(converted, text)])
        for number, (cue, text) in enumerate(zip(cues, texts, strict=True), 1)
    ]
    return "\n\n".join(["WEBVTT"] * to_vtt + blocks) + "\n"

"""An alignment as HTML. Pointing at a word lights up its partners, by CSS and without a script."""

from collections.abc import Sequence
from html import escape

import numpy as np

from nmtlib.translation.alignment import Alignment, Choice

_STYLE = """
.nmt {background: white; color: #222; font: 15px/1.5 sans-serif; padding: .6em; overflow: auto}
.nmt p {margin: .3em 0}
.nmt small {color: #555}
.nmt .word {display: inline-block; padding: .1em .3em; border-radius: .3em; font-size: 1.15em;
  cursor: default}
.nmt :is(.read, .written) {background: rgb(255 160 0 / var(--lit, 0))}
.nmt :is(.read, .written):is(:hover, :focus-visible) {outline: 2px solid #0173b2}
.nmt .choices {display: grid}
.nmt .choices > * {grid-area: 1 / 1; visibility: hidden}
.nmt:not(:has(.written:is(:hover, :focus-visible))) .hint {visibility: visible}
.nmt table {border-collapse: collapse; margin: .4em 0}
.nmt th {font-weight: normal; text-align: right; padding: .2em .4em; white-space: nowrap}
.nmt thead th span {writing-mode: sideways-lr}
.nmt thead th {vertical-align: bottom; text-align: center; padding: .3em 0}
.nmt td {width: 30px; min-width: 30px; height: 30px; padding: 0; text-align: center;
  font-size: 11px; border: 1px solid #eee}
"""


def page(alignment: Alignment, note: str = "") -> str:
    """A whole document, which needs no other file."""
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width">'
        f"<title>{escape(alignment.translation)}</title>{view(alignment, note)}</html>\n"
    )


def view(alignment: Alignment, note: str = "") -> str:
    source, target, weights = alignment.source, alignment.target, alignment.weights
    read = _Side("read", "r", source, "w", weights.T)
    written = _Side("written", "w", target, "r", weights)
    choices = "".join(
        f'<small class="of-w{n}">{_describe(word, choice)}</small>'
        for n, (word, choice) in enumerate(zip(target, alignment.choices, strict=False))
    )
    rows = "".join(
        f"<tr>{written.element('th', n)}{''.join(map(_cell, row))}</tr>"
        for n, row in enumerate(weights)
    )
    columns = "".join(read.element("th", n) for n in range(len(source)))
    return (
        f"<style>{_STYLE}{read.rules('written')}{written.rules('read')}</style>"
        f'<div class="nmt"><p><b class="translation">{escape(alignment.translation)}</b></p>'
        f"<p>{read.sentence()}</p><p>{written.sentence()}</p>"
        f'<p class="choices"><small class="hint">Point at a word.</small>{choices}</p>'
        f"<table><thead><tr><th></th>{columns}</tr></thead><tbody>{rows}</tbody></table>"
        f"<small>{escape(note)}</small></div>"
    )


def message(text: str) -> str:
    return f'<style>{_STYLE}</style><div class="nmt"><p class="message">{escape(text)}</p></div>'


def ranking(translations: Sequence[tuple[str, float]]) -> str:
    """Translations with their scores, each shown as a probability."""
    items = "".join(
        f"<li>{escape(text)} <small>{np.exp(score):.0%}</small></li>"
        for text, score in translations
    )
    heading = "The model's best, with the mean probability of a token:"
    return f'<div class="nmt"><small>{heading}</small><ol>{items}</ol></div>'


class _Side:
    """The words of one sentence. Each carries a CSS variable for each word of the other."""

    def __init__(
        self, name: str, letter: str, words: list[str], other_letter: str, weights: np.ndarray
    ) -> None:
        self.name, self.letter, self.words = name, letter, words
        self.variables = [
            ";".join(f"--{other_letter}{n}:{row[n]:.2f}" for n in np.flatnonzero(row >= 0.005))
            for row in weights  # (these words, the other's)
        ]

    def element(self, tag: str, number: int) -> str:
        in_sentence = ' word" tabindex="0' if tag == "span" else ""
        classes = f"{self.name} {self.letter}{number}{in_sentence}"
        content = f"<span>{escape(self.words[number])}</span>"
        return f'<{tag} class="{classes}" style="{self.variables[number]}">{content}</{tag}>'

    def sentence(self) -> str:
        return " ".join(self.element("span", number) for number in range(len(self.words)))

    def rules(self, other_name: str) -> str:
        """While a word is pointed at, the other side's light takes that word's variable."""
        return "".join(
            f".nmt:has(.{word}:is(:hover, :focus-visible)) {{"
            f".{other_name} {{--lit: var(--{word}, 0)}} .of-{word} {{visibility: visible}}}}"
            for word in (f"{self.letter}{number}" for number in range(len(self.words)))
        )


def _describe(word: str, choice: Choice) -> str:
    rivals = ", ".join(f"{escape(piece)} {share:.0%}" for piece, share in choice.rivals)
    others = f"; or it might have begun: {rivals}" if rivals else ""
    return f"<b>{escape(word)}</b> {choice.probability:.0%}{others}"


def _cell(weight: float) -> str:
    label = f"{weight:.2f}".removeprefix("0")[:3] if weight >= 0.15 else ""
    colour = ";color:white" if weight > 0.6 else ""
    return f'<td style="background:rgb(8 69 148/{weight:.2f}){colour}">{label}</td>'

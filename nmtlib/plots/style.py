"""One look for every figure."""

import io
import logging
import re
import textwrap
import warnings
import zlib
from functools import cache
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from nmtlib.corpus.pairs import SYNTHETIC_LABEL

PALETTE = sns.color_palette("colorblind")
_MODEL_COLOURS = {
    "baseline": 7,
    "teacher-forcing": 5,
    "tuned-baseline": 1,
    "no-attention": 3,
    "unmasked": 9,
    "attention": 0,
    "feeding": 2,
    **dict.fromkeys(("transformer", "best"), 4),
    **dict.fromkeys(("final", "full-size-50k"), 2),
    **dict.fromkeys(("unregularized", "25k"), 3),
    **dict.fromkeys(("dropout", "encoder-dropout", "embedding-dropout", "lstm-dropout"), 0),
    **dict.fromkeys(
        ("regularized", "max-norm", "max-norm-input", "unit-norm", "unit-norm-both"), 2
    ),
    **dict.fromkeys(("wide-decoder", "early-stopping"), 7),
}
_WIDE_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Microsoft YaHei",
    "Malgun Gothic",
    "PingFang SC",
    "Arial Unicode MS",
)


def colour_of(name: str) -> tuple[float, float, float]:
    """The same colour for the same model throughout, whatever its protocol."""
    model = re.sub(r"^(report|starter)-|-\d+$| .*", "", name)
    return PALETTE[_MODEL_COLOURS.get(model, zlib.crc32(model.encode()) % len(PALETTE))]


@cache
def _fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(font for font in _WIDE_FONTS if font in installed)]


def use_theme() -> None:
    # Without `parse_math`, a token such as $x$ would be typeset, and $$ would be an error.
    style = {"font.family": _fonts(), "text.parse_math": False, "figure.dpi": 90}
    sns.set_theme("notebook", "whitegrid", PALETTE, font_scale=0.95, rc=style)
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def new_figure(width: float = 7.5, height: float = 4.0, **grid: Any) -> tuple[Figure, Any]:
    if matplotlib.rcParams["text.parse_math"]:
        use_theme()
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(**grid)


def finish(figure: Figure, title: str, corpus: str = "") -> Figure:
    """Add the title, the corpus that the figure comes from, and a note of any font it lacks."""
    # Not matplotlib's `wrap`, which reads $ signs as mathematics whatever it is told.
    columns = int(9 * figure.get_figwidth())
    title = textwrap.fill(title, columns)
    if corpus == SYNTHETIC_LABEL:
        title, corpus = f"{title}\n({SYNTHETIC_LABEL})", ""
    figure.suptitle(title, fontweight="bold", fontsize=12)
    notes = [corpus] if corpus else []
    text = "".join(label.get_text() for label in figure.findobj(Text))
    if set(map(ord, text)) - _drawable():
        notes.append("To see every character, install a font that has it, such as Noto Sans CJK.")
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
    if notes:
        figure.supxlabel("\n".join(notes), x=0.99, ha="right", fontsize=8, color="0.4")
    return figure


def image_bytes(figure: Figure, kind: str, dpi: int = 150) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=dpi)
    return buffer.getvalue()


@cache
def _drawable() -> set[int]:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _fonts())
    return {ord("\n")}.union(*(font.get_charmap() for font in fonts))

"""Attention heatmaps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from nmtlib.errors import NmtError
from nmtlib.files import write_atomically
from nmtlib.plots.page import page
from nmtlib.plots.style import finish, image_bytes, new_figure
from nmtlib.translation.alignment import Alignment

LONGEST_LABEL, LONGEST_TITLE = 30, 150  # characters; more would leave the cells no room


def heatmap(alignment: Alignment, title: str | None = None, corpus: str = "") -> Figure:
    """A row for each word written, shaded by how much it attended to each word read."""
    title = alignment.translation if title is None else title
    return matrix(alignment.weights, alignment.source, alignment.target, title, corpus)


def save_heatmap(alignment: Alignment, path: str | Path, corpus: str = "") -> None:
    """Write a picture, or a page on which words light up, as the suffix of `path` says."""
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind in ("html", "htm"):
        write_atomically(Path(path), page(alignment, corpus))
    elif kind in ("png", "svg", "pdf"):
        write_atomically(Path(path), image_bytes(heatmap(alignment, corpus=corpus), kind))
    else:
        raise NmtError(f"cannot write {path}: end its name in .png, .svg, .pdf or .html")


def matrix(
    weights: np.ndarray, source: Sequence[str], target: Sequence[str], title: str, corpus: str = ""
) -> Figure:
    """weights: (target, source), from 0 to 1."""
    cell = min(0.42, 16 / max(weights.shape))  # inches
    source, target = ([_cut(word, LONGEST_LABEL) for word in side] for side in (source, target))
    title = _cut(title, LONGEST_TITLE)
    top, left = (0.12 * max(0, *(len(word) - 10 for word in side)) for side in (source, target))
    top += 0.2 * (len(title) // 50)
    figure, axes = new_figure(
        left + max(5.5, 2.8 + cell * len(source)), top + 2.0 + cell * len(target)
    )
    image = axes.imshow(weights, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(source)), source, rotation=45, ha="left", rotation_mode="anchor")
    axes.set_yticks(range(len(target)), target)
    axes.tick_params(labeltop=True, labelbottom=False, length=0)
    axes.xaxis.set_label_position("top")
    axes.set(xlabel="read (source)", ylabel="written (translation)")
    axes.grid(False)
    if cell > 0.3:
        for row, column in np.argwhere(weights >= 0.15):
            weight = weights[row, column]
            colour = "white" if weight > 0.55 else "0.15"
            label = f"{weight:.2f}".removeprefix("0")[:3]
            axes.text(column, row, label, ha="center", va="center", color=colour, fontsize=8)
    figure.colorbar(image, label="attention weight", shrink=0.7)
    return finish(figure, title, corpus)


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"

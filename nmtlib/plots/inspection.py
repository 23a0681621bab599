"""The findings of `nmt inspect` as one HTML page, with its figures inside it."""

from base64 import b64encode
from html import escape

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nmtlib.corpus.faults import MEANINGS, Faults
from nmtlib.plots.style import PALETTE, finish, image_bytes, new_figure

_STYLE = """body {font: 15px/1.5 sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em}
table {border-collapse: collapse} td, th {padding: .2em .6em; border-bottom: 1px solid #ddd;
text-align: left; overflow-wrap: anywhere} td:first-child {white-space: nowrap}
img {max-width: 100%}"""
_MOST_POINTS, _BANDS = 5000, 200


def inspection_page(faults: Faults) -> str:
    summary, name = faults.summary(), escape(faults.corpus.label)
    counts = [
        {"fault": kind, "rows": found["count"], "meaning": MEANINGS[kind]}
        for kind, found in summary["faults"].items()
    ]
    parts = [
        f"<h1>{name}</h1>",
        f"<p>{summary['flagged']:,} of {len(faults.flagged):,} pairs are flagged.</p>",
        _table(counts),
        _image(_places(faults)),
        _image(_lengths(faults)),
    ]
    if ranges := summary["misaligned_ranges"]:
        parts += ["<h2>Misaligned ranges</h2>", _table(ranges[:100])]
    for kind, found in summary["faults"].items():
        if found["count"]:
            parts += [f"<h2>{kind}: {MEANINGS[kind]}</h2>", _table(found["examples"])]
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{name}</title>'
    return f"{head}<style>{_STYLE}</style>{''.join(parts)}</html>\n"


def _table(rows: list[dict[str, object]]) -> str:
    return pd.DataFrame(rows).to_html(index=False, border=0, justify="left")


def _image(figure: Figure) -> str:
    data = b64encode(image_bytes(figure, "png", dpi=100)).decode()
    return f'<p><img alt="{escape(figure.get_suptitle())}" src="data:image/png;base64,{data}"></p>'


def _places(faults: Faults) -> Figure:
    figure, axes = new_figure(9, 3.4)
    rows = len(faults.flagged)
    starts = np.unique(np.linspace(0, rows, min(_BANDS, 1 + rows // 20), endpoint=False, dtype=int))
    edges = [*(faults.lines[start] for start in starts), faults.lines[-1] + 1]
    for colour, (kind, flags) in zip(PALETTE, faults.flags.items(), strict=False):
        if flags.any():
            shares = 100 * np.add.reduceat(flags, starts) / np.diff([*starts, rows])
            axes.stairs(shares, edges, label=kind, color=colour, linewidth=1.5)
    axes.set(xlabel="line of the file", ylabel="% of the rows there", ylim=(0, None))
    if faults.flagged.any():
        axes.legend()
    return finish(figure, "Where the faults lie")


def _lengths(faults: Faults) -> Figure:
    figure, axes = new_figure(9, 4.5)
    odd = faults.flags["odd_length"]
    for label, rows, colour in (("usual", ~odd, 0), ("odd_length", odd, 3)):
        lengths = faults.lengths[:, rows][:, :: 1 + rows.sum() // _MOST_POINTS] + 1
        axes.scatter(*lengths, s=6, alpha=0.4, label=label, color=PALETTE[colour])
    axes.set(xscale="log", yscale="log", xlabel="characters in the source, plus 1")
    axes.set(ylabel="characters in the target, plus 1")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
        axis.set_minor_formatter("")
    axes.legend()
    return finish(figure, "The lengths of each pair")

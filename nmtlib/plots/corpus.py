"""Pictures of data."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from nmtlib.plots.style import PALETTE, finish, new_figure
from nmtlib.tokenization import PAD


def histograms(
    series: Mapping[str, Sequence[int]], xlabel: str, title: str, corpus: str = ""
) -> Figure:
    """Whole-number distributions, as shares. The last bin holds the longest 0.5%."""
    figure, axes = new_figure()
    last = max(int(np.percentile(values, 99.5)) for values in series.values()) + 1
    for name, values in series.items():
        shares = 100 * np.bincount(np.minimum(values, last), minlength=last + 1)[1:] / len(values)
        axes.stairs(shares, np.arange(last + 1) + 0.5, label=name, fill=True, alpha=0.5)
    axes.set(xlabel=xlabel, ylabel="% of sentences")
    axes.locator_params("x", integer=True)
    axes.legend()
    return finish(figure, title, corpus)


def lines(
    series: Mapping[str, Mapping[int, float]],
    xlabel: str,
    ylabel: str,
    title: str,
    corpus: str = "",
    log: str = "",
) -> Figure:
    """A line for each mapping from x to y. `log` names the logarithmic axes: `x`, `y` or `xy`."""
    figure, axes = new_figure()
    for name, points in series.items():
        marker = "o" if len(points) < 15 else None
        axes.plot(list(points), list(points.values()), label=name, marker=marker)
    for name in log:
        axes.set(**{f"{name}scale": "log"})
        getattr(axes, f"{name}axis").set_major_formatter("{x:,.0f}")
        getattr(axes, f"{name}axis").set_minor_formatter("")
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.legend()
    return finish(figure, title, corpus)


def batch_grid(batches: Mapping[str, np.ndarray], title: str, corpus: str = "") -> Figure:
    """Batches of ids side by side, with real tokens dark and padding pale."""
    widths = [ids.shape[1] + 6 for ids in batches.values()]
    figure, panels = new_figure(ncols=len(batches), width_ratios=widths, squeeze=False)
    for axes, width, (name, ids) in zip(panels[0], widths, batches.items(), strict=True):
        colours = np.where((ids != PAD)[..., None], PALETTE[0], (0.87, 0.87, 0.87))
        axes.imshow(colours, aspect="auto", interpolation="nearest")
        axes.set(title=f"{name}\n{np.mean(ids == PAD):.0%} padding", xlabel="position")
        axes.set_xlim(-0.5, width - 0.5)
        axes.grid(False)
    panels[0, 0].set_ylabel("row of the batch")
    return finish(figure, title, corpus)

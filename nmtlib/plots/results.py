"""Pictures of runs, drawn from their records."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nmtlib.corpus.pairs import SYNTHETIC_LABEL
from nmtlib.plots.style import colour_of, finish, new_figure

Record = dict[str, Any]


def provenance(records: list[Record]) -> str:
    """The corpus and protocol, for the corner of a figure."""
    corpora = dict.fromkeys(record["corpus"]["name"] for record in records)
    if SYNTHETIC_LABEL in corpora:
        return SYNTHETIC_LABEL
    protocols = dict.fromkeys(record["protocol"] for record in records)
    return f"{', '.join(corpora)}; protocol {', '.join(protocols)}"


def _by_name(records: list[Record]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record["name"], []).append(record)
    return groups


def learning_curves(record: Record, name: str, title: str | None = None) -> Figure:
    """Loss and accuracy by epoch, on real tokens only."""
    figure, panels = new_figure(9, 3.6, ncols=2)
    history, best = record["history"], record["best_epoch"]
    epochs = [row["epoch"] for row in history]
    for axes, key, label in zip(
        panels, ("loss", "accuracy"), ("loss per token", "token accuracy"), strict=True
    ):
        style = {"color": colour_of(name), "marker": "o", "markersize": 3}
        axes.plot(epochs, [row[key] for row in history], "--", label="training", alpha=0.6, **style)
        axes.plot(epochs, [row[f"dev_{key}"] for row in history], label="dev", **style)
        axes.axvline(best, color="0.3", linewidth=1, linestyle=":", label="weights kept")
        axes.set(xlabel="epoch", ylabel=label)
        axes.locator_params("x", integer=True, min_n_ticks=1)
    panels[0].legend()
    title = title or f"{name}: the dev loss is lowest after epoch {best} of {len(history)}"
    return finish(figure, title, provenance([record]))


def overfitting(records: list[Record], title: str) -> Figure:
    """A panel for each experiment, with the training and the dev loss of each of its seeds."""
    groups = _by_name(records)
    figure, panels = new_figure(9, 3.6, ncols=len(groups), sharey=True, squeeze=False)
    for axes, (name, runs) in zip(panels[0], groups.items(), strict=True):
        colour = colour_of(name)
        for run in runs:
            epochs, training, dev = (
                [row[key] for row in run["history"]] for key in ("epoch", "loss", "dev_loss")
            )
            axes.plot(epochs, training, "--", color=colour, alpha=0.6, label="training")
            axes.plot(epochs, dev, color=colour, label="dev")
            axes.plot(run["best_epoch"], min(dev), "o", color=colour, label="weights kept")
        axes.set(title=name, xlabel="epoch")
        axes.locator_params("x", integer=True, min_n_ticks=1)
    panels[0, 0].set(ylabel="loss per token", ylim=(0, None))
    panels[0, 0].legend(handles=panels[0, 0].lines[:3])
    return finish(figure, title, provenance(records))


def scaling(records: list[Record], title: str) -> Figure:
    """Test sacreBLEU, with its 95% interval, and the dev loss, against the number of pairs."""
    figure, (left, right) = new_figure(9, 3.8, ncols=2)
    runs = sorted(records, key=lambda run: run["corpus"]["train"])
    pairs = [run["corpus"]["train"] for run in runs]
    losses = [run["history"][run["best_epoch"] - 1]["dev_loss"] for run in runs]
    low, high = np.transpose([run["scores"]["bleu_interval"] for run in runs])
    colour = colour_of("attention")
    left.plot(pairs, [run["scores"]["bleu"] for run in runs], "o-", color=colour)
    left.fill_between(pairs, low, high, color=colour, alpha=0.2)
    right.plot(pairs, losses, "o-", color=colour)
    for axes, label in ((left, "test sacreBLEU"), (right, "dev loss per token")):
        axes.set(xlabel="training pairs", ylabel=label)
        axes.set_xscale("log", base=2)
        doublings = max(1, round(np.log2(pairs[-1] / pairs[0])))
        axes.set_xticks(ticks := pairs[0] * 2 ** np.arange(doublings + 1))
        axes.set_xticklabels([f"{tick:,.0f}" for tick in ticks])
    return finish(figure, title, provenance(records))


def bleu_by_length(records: list[Record], title: str) -> Figure:
    """Test sacreBLEU for each band of source lengths; the mean where there are several seeds."""
    figure, axes = new_figure()
    for name, runs in _by_name(records).items():
        bands = runs[0]["scores"]["by_length"]
        labels = [f"{band}\n({bands[band]['sentences']})" for band in bands]
        means = [
            np.mean([run["scores"]["by_length"][band]["bleu"] for run in runs]) for band in bands
        ]
        axes.plot(labels, means, marker="o", color=colour_of(name), label=name)
    axes.set(xlabel="words in the source (test sentences)", ylabel="sacreBLEU", ylim=(0, None))
    axes.legend()
    return finish(figure, title, provenance(records))


def compare_runs(records: list[Record], title: str) -> Figure:
    """A bar for each experiment's mean sacreBLEU, and a dot and a 95% interval for each seed."""
    groups = _by_name(records)
    figure, axes = new_figure(7.5, 1.5 + 0.45 * len(groups))
    for row, (name, runs) in enumerate(groups.items()):
        scores = [run["scores"] for run in runs]
        mean = np.mean([score["bleu"] for score in scores])
        axes.barh(row, mean, color=colour_of(name), alpha=0.8)
        for seed, score in enumerate(scores):
            height = row + 0.2 * (seed - (len(scores) - 1) / 2)
            axes.plot(score["bleu_interval"], [height, height], color="0.15", linewidth=1)
            axes.plot(score["bleu"], height, "o", color="0.15", markersize=3)
        right = max(score["bleu_interval"][1] for score in scores)
        axes.annotate(f"{mean:.1f}", (right, row), (6, 0), textcoords="offset points", va="center")
    axes.set_yticks(range(len(groups)), list(groups))
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.grid(False, axis="y")
    axes.set_xlabel("test sacreBLEU (dots: seeds; lines: 95% intervals)")
    return finish(figure, title, provenance(records))


def gains(table: pd.DataFrame, title: str, corpus: str = "") -> Figure:
    """A line for each row of `experiments.changes`, beside the line of no gain."""
    figure, axes = new_figure(7.5, 1.6 + 0.28 * len(table))
    rows, colour = np.arange(len(table)), colour_of("attention")
    axes.axvline(0, color="0.3", linewidth=1)
    axes.hlines(rows, table["from"], table["to"], color=colour)
    axes.plot(table["gain on test"], rows, "o", color=colour, label="test, with its 95% interval")
    axes.plot(table["gain on dev"], rows, "x", color="0.15", label="dev")
    axes.set_yticks(rows, table.index)
    axes.set(xlabel="gain in sacreBLEU over the run that it changes", ylim=(len(table), -1))
    axes.legend()
    return finish(figure, title, corpus)


def breakdowns(tables: list[pd.DataFrame], title: str, corpus: str = "") -> Figure:
    """A panel of sacreBLEU for each table of `error_analysis.breakdown`."""
    figure, panels = new_figure(9, 3.6, ncols=len(tables), sharey=True, squeeze=False)
    for axes, table in zip(panels[0], tables, strict=True):
        labels = [f"{band}\n({count})" for band, count in table["sentences"].items()]
        axes.bar_label(axes.bar(labels, table["sacreBLEU"], color=colour_of("final")), fmt="%.1f")
        axes.set_xlabel(f"{table.index.name} (test sentences)")
        axes.grid(False, axis="x")
        axes.margins(y=0.1)
    panels[0, 0].set_ylabel("sacreBLEU")
    return finish(figure, title, corpus)

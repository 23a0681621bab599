"""Figures. Each function returns a matplotlib `Figure`, which a notebook shows as its result."""

from nmtlib.plots.architecture import architecture
from nmtlib.plots.attention import heatmap, matrix, save_heatmap
from nmtlib.plots.corpus import batch_grid, histograms, lines
from nmtlib.plots.results import (
    bleu_by_length,
    breakdowns,
    compare_runs,
    gains,
    learning_curves,
    overfitting,
    scaling,
)

__all__ = [
    "architecture",
    "batch_grid",
    "bleu_by_length",
    "breakdowns",
    "compare_runs",
    "gains",
    "heatmap",
    "histograms",
    "learning_curves",
    "lines",
    "matrix",
    "overfitting",
    "save_heatmap",
    "scaling",
]

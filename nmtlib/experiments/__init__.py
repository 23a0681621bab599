"""The experiments: their table, how a row is run, and our figures beside the report's."""

from nmtlib.experiments.changes import changes
from nmtlib.experiments.published import beside_published, report_claims, report_rows
from nmtlib.experiments.running import Lab, reproduce
from nmtlib.experiments.table import EXPERIMENTS, Experiment, listing, recorded, recorded_run

__all__ = [
    "EXPERIMENTS",
    "Experiment",
    "Lab",
    "beside_published",
    "changes",
    "listing",
    "recorded",
    "recorded_run",
    "report_claims",
    "report_rows",
    "reproduce",
]

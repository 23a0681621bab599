"""Progress messages. They go to standard error, so that standard output holds results only."""

import logging
import sys


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Jupyter paints standard error red, which would make progress look like failure.
        in_jupyter = type(sys.stdout).__module__.startswith("ipykernel")
        stream = sys.stdout if in_jupyter else sys.stderr
        print(record.getMessage(), file=stream, flush=True)


log = logging.getLogger("nmtlib")
log.addHandler(_Console())
log.setLevel(logging.INFO)
log.propagate = False

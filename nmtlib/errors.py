"""The errors that users are meant to read."""

import importlib
from typing import Any


class NmtError(ValueError):
    """Something the user can put right. The message is one line and says how."""


class NoNetworkError(NmtError):
    """A download was needed on a machine that has no network."""


class DivergedError(NmtError):
    """The training loss stopped being a finite number."""


class MissingExtraError(NmtError):
    """An optional library is not installed."""


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {error.name}: in nmtlib's folder, "
            f'run pip install -c constraints.txt -e ".[{extra}]"'
        ) from None

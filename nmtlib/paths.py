"""Where things live, in a checkout and in an installed package."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "bundled").is_dir() or not (_PACKAGE.parent / "pyproject.toml").exists()


def bundled(name: str) -> Path:
    """A folder that ships with the project: `notebooks` or `results`."""
    return (_PACKAGE / "bundled" if _INSTALLED else _PACKAGE.parent) / name


def writable(name: str) -> Path:
    """The folder for downloads (`data`) or for runs (`models`)."""
    if not _INSTALLED:
        return _PACKAGE.parent / name
    import pooch

    return Path(pooch.os_cache("nmtlib")) / name


def offline() -> bool:
    """Whether the user forbids downloads."""
    return os.environ.get("NMTLIB_OFFLINE", "").lower() not in ("", "0", "false")

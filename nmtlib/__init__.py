"""Neural machine translation: `load` a model to translate, or `train` one.

Heavy libraries are imported on first use, so importing this package is instant.
"""

from typing import TYPE_CHECKING, Any

from nmtlib.errors import NmtError

if TYPE_CHECKING:
    from pathlib import Path

    from nmtlib.translation.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "NmtError",
    "back_translate",
    "explore",
    "load",
    "load_corpus",
    "make_config",
    "plan",
    "train",
]

_LAZY = {
    "back_translate": "nmtlib.training.back_translation",
    "explore": "nmtlib.plots.explorer",
    "load_corpus": "nmtlib.corpus.catalogue",
    "make_config": "nmtlib.presets",
    "plan": "nmtlib.training.recipe",
    "train": "nmtlib.training.run",
}


def load(model: str | Path | None = None, engine: str | None = None) -> Translator:
    """Open a saved model folder. `Translator` lists the engines."""
    from nmtlib.translation.translator import Translator

    if model is None:
        raise NmtError("name a model folder (-m DIR); `nmt train CORPUS -o DIR` makes one")
    return Translator(model, engine)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'nmtlib' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_LAZY[name]), name)

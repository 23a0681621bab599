"""Pretrained models from Hugging Face, by name or from a folder."""

import sys
from collections.abc import Sequence
from pathlib import Path

from nmtlib.errors import NmtError, NoNetworkError, import_extra
from nmtlib.paths import offline


def model_folder(name: str, files: Sequence[str]) -> Path:
    """The folder `name`; or else that model's `files` (patterns), downloaded once."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    hub = import_extra("huggingface_hub", "bert")
    from huggingface_hub import errors, utils

    utils.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        utils.disable_progress_bars()
    advice = f"fetch it with `hf download {name}`, or name a folder that holds it"
    try:
        return Path(hub.snapshot_download(name, allow_patterns=files, local_files_only=offline()))
    except errors.LocalEntryNotFoundError:
        raise NoNetworkError(f"{name} is not on disk and is out of reach: {advice}") from None
    except (OSError, ValueError) as error:
        why = str(error).strip().partition("\n")[0]
        raise NmtError(f"the download of {name} failed ({why}): {advice}") from None

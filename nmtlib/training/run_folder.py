"""Which folder a run gets, and that it never takes one which holds anything else."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.files import PARTIAL_SUFFIX
from nmtlib.log import log
from nmtlib.translation.folder import ModelFolder

# Raise one when a change alters what a config and a corpus train to.
TRAINING_VERSIONS = {"recurrent": 1, "transformer": 3, "positionwise": 1}
_LOCK = ".lock"


def run_key(config: Config, corpus: Corpus) -> str:
    # Without the defaults, so that a setting added later leaves the keys of old runs alone.
    settings = [config.model.architecture, config.model_dump(exclude_defaults=True)]
    version = TRAINING_VERSIONS[config.model.architecture]
    described = json.dumps([settings, corpus.fingerprint + corpus.extra_fingerprint, version])
    return hashlib.sha256(described.encode()).hexdigest()[:12]


def copy_shorter_run(config: Config, corpus: Corpus, folder: Path) -> None:
    """Start from a finished run beside `folder` that differs only in having had fewer epochs."""
    for epochs in reversed(range(1, min(config.training.epochs or 0, 1000))):
        key = run_key(config.override({"training.epochs": epochs}), corpus)
        shorter = ModelFolder(folder.with_name(key))
        if shorter.record_file.exists() and shorter.checkpoint_file.exists():
            with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", folder.parent) as scratch:
                copy = shutil.copytree(shorter.path, Path(scratch) / key)
                with suppress(OSError):  # another process got there first
                    copy.rename(folder)
            return


@contextmanager
def exclusive(saved: ModelFolder, config: Config, corpus: Corpus) -> Iterator[None]:
    """Hold the folder for this run alone, or refuse it if it holds anything else."""
    check_folder(saved, config, corpus)
    saved.path.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(saved.path / _LOCK)
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        log.info(f"Waiting for another process that is training {saved.path.name}.")
        lock.acquire()
    try:
        check_folder(saved, config, corpus)
        for pattern in (f".*{PARTIAL_SUFFIX}", ".tmp??????"):  # ours, and those of safetensors
            for leftover in saved.path.glob(pattern):
                leftover.unlink()
        yield
    finally:
        lock.release()


def check_usable(folder: Path) -> None:
    """Refuse all but a new folder, an empty one, or that of a run."""
    saved = ModelFolder(folder)
    if not saved.path.exists() or saved.description_file.exists():
        return
    if not saved.path.is_dir():
        raise NmtError(f"{saved.path} is a file; name a new or empty folder")
    names = [file.name for file in saved.path.iterdir() if not file.name.endswith(PARTIAL_SUFFIX)]
    if not set(names) <= {_LOCK, ".DS_Store"}:
        raise NmtError(f"{saved.path} holds other files; name a new or empty folder")


def check_folder(saved: ModelFolder, config: Config, corpus: Corpus) -> None:
    check_usable(saved.path)
    if not saved.description_file.exists():
        return
    old = saved.description()
    # At a constant rate, a run of four epochs begins as one of two does, so it can go on from it.
    extends = (
        saved.checkpoint_file.exists()
        and not config.training.decay
        and 0 < (old.config.training.epochs or 0) < (config.training.epochs or 0)
        and old.config.override({"training.epochs": config.training.epochs}) == config
    )
    differences = {
        "another corpus": old.corpus_fingerprint != corpus.fingerprint,
        "other back-translations": old.extra_fingerprint != corpus.extra_fingerprint,
        "other settings": old.config != config and not extends,
    }
    for what, differs in differences.items():
        if differs:
            raise NmtError(f"{saved.path} holds a run with {what}; name a new or empty folder")

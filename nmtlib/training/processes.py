"""One run on several devices. Of several processes, only the first writes to its folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nmtlib.config import Config
from nmtlib.corpus.pairs import Corpus
from nmtlib.errors import NmtError
from nmtlib.training.run_folder import check_folder
from nmtlib.translation.folder import ModelFolder


def join(which: str) -> None:
    """Meet the other processes. It must come before anything is computed."""
    from nmtlib.backend import devices

    devices.join(which)


def agreed_config(config: Config, corpus: Corpus) -> Config:
    """The first process's, as the automatic recipe may size a model differently on each host."""
    from nmtlib.backend import devices

    fingerprint = corpus.fingerprint + corpus.extra_fingerprint
    if not devices.all_agree(fingerprint == devices.of_first(fingerprint)):
        raise NmtError("the processes have read different corpora; give each the same file")
    return Config.check(devices.of_first(config.model_dump(mode="json")))


@contextmanager
def together(saved: ModelFolder, config: Config, corpus: Corpus) -> Iterator[Path]:
    """Mirror all weights over the devices, and yield the folder that this process works in."""
    from nmtlib.backend import devices

    number, processes = devices.process()
    folder, refusal, files = saved.path, None, []
    if not number and processes > 1:
        try:
            check_folder(saved, config, corpus)
            files = [file.name for file in folder.glob("[!.]*") if file.is_file()]
        except NmtError as error:
            refusal = str(error)
    if refusal := devices.of_first(refusal):  # else the others would wait for the first in vain
        raise NmtError(refusal)
    with tempfile.TemporaryDirectory() as scratch, devices.mirrored():
        for name in devices.of_first(files):
            content = devices.bytes_of_first(b"" if number else (folder / name).read_bytes())
            if number:
                Path(scratch, Path(name).name).write_bytes(content)
        yield Path(scratch) if number else folder

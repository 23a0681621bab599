"""Training on several devices. Each takes some rows of every batch, and the backend adds up."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from nmtlib.backend import NAME, keras
from nmtlib.errors import NmtError

if NAME == "tensorflow":
    import tensorflow as tf
else:
    import jax
    from jax.experimental import multihost_utils

WAIT_SECONDS = 300  # for every process to start
_PROCESS = re.compile(r"(\d{1,4})/(\d{1,4})@(\S+:\d{1,5})")


def join(devices: str) -> None:
    """Check `devices`; for `N/COUNT@HOST:PORT`, meet the other processes at the first's address."""
    if devices == "all":
        return
    if not (parts := _PROCESS.fullmatch(devices)) or not 0 < int(parts[1]) <= int(parts[2]):
        raise NmtError(f"--devices takes all, or such as 1/2@host:5000; not {devices!r}")
    if NAME != "jax":
        raise NmtError("several processes need the jax extra, and KERAS_BACKEND=jax")
    if not jax.distributed.is_initialized():
        jax.distributed.initialize(
            parts[3],
            int(parts[2]),
            int(parts[1]) - 1,
            initialization_timeout=WAIT_SECONDS,
            coordinator_bind_address=parts[3],  # else it listens on every interface
        )


def process() -> tuple[int, int]:
    """This process's number, from 0, and how many there are."""
    return (jax.process_index(), jax.process_count()) if NAME == "jax" else (0, 1)


@contextmanager
def mirrored() -> Iterator[None]:
    """Weights that are made in here have a copy on every device."""
    if NAME == "jax":
        scope = keras.distribution.DataParallel(auto_shard_dataset=False).scope()
    else:
        found = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        scope = tf.distribute.MirroredStrategy(found).scope()
    with scope:
        yield


def count() -> int:
    """How many devices share a batch, within `mirrored`."""
    if NAME == "tensorflow":
        return int(tf.distribute.get_strategy().num_replicas_in_sync)
    return jax.device_count() if keras.distribution.distribution() else 1


def total(tensors: Any) -> Any:
    """Within a training step: the sum over all devices. On JAX, every sum is that already."""
    if NAME == "jax" or not tf.distribute.has_strategy():
        return tensors
    return tf.distribute.get_replica_context().all_reduce("sum", tensors)


def bytes_of_first(content: bytes) -> bytes:
    """What the first process passed. All must call this together."""
    if process()[1] == 1:
        return content
    share = multihost_utils.broadcast_one_to_all
    size = int(share(np.uint32(len(content))))
    return np.asarray(
        share(np.frombuffer(content.ljust(size)[:size], np.uint8)), np.uint8
    ).tobytes()


def of_first[Value](value: Value) -> Value:
    """The same for anything that JSON can hold."""
    return json.loads(bytes_of_first(json.dumps(value).encode())) if process()[1] > 1 else value


def number_of_first(value: float) -> float:
    """The same for one number, and quick enough for every step."""
    if process()[1] == 1:
        return value
    return float(multihost_utils.broadcast_one_to_all(np.float32(value)))


def all_agree(condition: bool) -> bool:
    return (
        bool(multihost_utils.process_allgather(condition).all()) if process()[1] > 1 else condition
    )

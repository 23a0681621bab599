"""Starts Keras, and holds all that differs between TensorFlow and JAX.

Only this package imports either of them. All take `keras` from here, so that it starts quietly.
"""

import functools
import gc
import os
import platform
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from nmtlib import hardware

Tensor = Any  # a tensor of the active backend


@contextmanager
def _without_chatter() -> Iterator[None]:
    """TensorFlow's C++ writes to descriptor 2 before it reads its log level."""
    with tempfile.TemporaryFile() as sink:
        original = os.dup(2)
        if os.environ["TF_CPP_MIN_LOG_LEVEL"] != "0":
            os.dup2(sink.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


@contextmanager
def _without_collection() -> Iterator[None]:
    """These imports make a million lasting objects, which Python would search for garbage."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# Memory growth: take GPU memory as it is needed, so that two notebooks can share one card.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
# TensorFlow takes oneDNN's kernels only on the newest processors, but they also win with AVX2.
if platform.machine() == "x86_64":
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

with _without_chatter(), _without_collection():
    import keras
    from keras import ops

    NAME: str = keras.backend.backend()
    if NAME == "tensorflow":
        import tensorflow as tf

        tf.get_logger().setLevel("ERROR")
        _GPUS = tf.config.list_logical_devices("GPU")
    elif NAME == "jax":
        import jax
    else:
        raise ImportError(f"nmtlib runs on KERAS_BACKEND=tensorflow or jax, not {NAME}")

__all__ = ["Tensor", "keras", "ops"]

# JAX compiles again for each new shape. A TensorFlow graph takes any shape.
COMPILES_EACH_SHAPE = NAME == "jax"


def gpu() -> tuple[str, float] | None:
    """The name and compute capability of the GPU in use."""
    if NAME == "jax":  # asked only now, as several processes must meet before JAX starts
        card = jax.local_devices()[0]
        capability = float(getattr(card, "compute_capability", 0))
        return (card.device_kind, capability) if card.platform == "gpu" else None
    if not _GPUS:
        return None
    details = tf.config.experimental.get_device_details(tf.config.get_visible_devices("GPU")[0])
    major, minor = details.get("compute_capability", (0, 0))
    return details.get("device_name", "GPU"), major + minor / 10


def choose_precision(recurrent: bool) -> str:
    """bfloat16 where the hardware has it. cuDNN's recurrent kernels are safest in float32."""
    if card := gpu():
        return "bfloat16" if card[1] >= 8 and not recurrent else "float32"
    return "bfloat16" if hardware.cpu_has_bfloat16() else "float32"


def matrix_speed(precision: str = "auto") -> float:
    """GFLOP/s of a bare matrix product the size of a Transformer's: the ceiling for training."""
    precision = choose_precision(recurrent=False) if precision == "auto" else precision
    left, right = (
        keras.random.normal(s, dtype=precision, seed=0) for s in ((2048, 512), (512, 1024))
    )
    seconds: list[float] = []
    while len(seconds) < 5 or sum(seconds[1:]) < 0.3:
        started = time.perf_counter()
        product = ops.matmul(left, right)
        if gpu() or NAME == "jax":  # these return before they have finished
            to_numpy(product[0, 0])
        seconds.append(time.perf_counter() - started)
    return 2 * 2048 * 512 * 1024 / float(np.quantile(seconds, 0.25)) / 1e9


def describe() -> dict[str, str]:
    """The software and hardware, for a record."""
    version = tf.__version__ if NAME == "tensorflow" else jax.__version__
    card = gpu()
    return {
        "backend": f"{NAME} {version}",
        "keras": keras.__version__,
        "device": card[0] if card else "CPU",
        "processor": hardware.processor(),
    }


def on_cpu() -> AbstractContextManager[Any]:
    return tf.device("CPU:0") if NAME == "tensorflow" else jax.default_device(jax.devices("cpu")[0])


def eagerly() -> AbstractContextManager[Any]:
    """Loops run in Python, so that their values can be watched. On TensorFlow they do anyway."""
    return nullcontext() if NAME == "tensorflow" else jax.disable_jit()


def device_of(tensor: Tensor) -> str:
    """`GPU` or `CPU`."""
    place = tensor.device if NAME == "tensorflow" else tensor.device.platform
    return "GPU" if "gpu" in place.lower() else "CPU"


def to_numpy(tensors: Any) -> Any:
    return keras.tree.map_structure(ops.convert_to_numpy, tensors)


def as_dataset(
    batches: Callable[[], Iterator[dict[str, np.ndarray]]], one_shape: bool = False
) -> Any:
    """Batches of integer matrices in the form that `fit` takes.

    Left to itself, `fit` on TensorFlow would fix each dimension that two batches happen to share.
    """
    if NAME == "jax":
        return ((batch,) for batch in batches())
    signature = {
        name: tf.TensorSpec(array.shape if one_shape else (None, None), tf.int32)
        for name, array in next(batches()).items()
    }
    return tf.data.Dataset.from_generator(
        lambda: ((batch,) for batch in batches()), output_signature=(signature,)
    )


def trace_once(model: keras.Model) -> None:
    """Give `fit` one graph for all shapes. It would trace three, relaxing a dimension each time."""
    if NAME == "tensorflow" and not tf.distribute.has_strategy():
        step = tf.function(model.train_step, autograph=False)
        traced: dict[str, Any] = {}

        def train(batches: Any) -> Any:
            if (shapes := str(batches.element_spec)) not in traced:
                traced[shapes] = step.get_concrete_function(batches.element_spec)
            return traced[shapes](next(batches))

        model.train_function = train


def compile_inference(function: Callable[..., Any], model: keras.Model) -> Callable[..., Any]:
    """Compile a function of integer arrays that reads the weights of `model`; NumPy comes out."""
    if NAME == "tensorflow":
        graph = tf.function(function, autograph=False)

        def run(*arrays: np.ndarray) -> Any:
            specs = [tf.TensorSpec([None] * array.ndim, tf.int32) for array in arrays]
            return to_numpy(graph.get_concrete_function(*specs)(*map(tf.constant, arrays)))

        return run

    @jax.jit
    def stateless(weights: list[Tensor], *arrays: Tensor) -> Any:
        with keras.StatelessScope(list(zip(model.weights, weights, strict=True))):
            return function(*arrays)

    return lambda *arrays: to_numpy(stateless([w.value for w in model.weights], *arrays))


def fuse(function: Callable[..., Any]) -> Callable[..., Any]:
    """Have XLA turn a chain of element-wise operations into one pass over memory.

    JAX does so anyway. TensorFlow would make a pass, and a new array, for each operation.
    XLA compiles for each shape, which does not pay where shapes are open.
    """
    if NAME == "jax":
        return function
    fused = tf.function(function, jit_compile=True, autograph=False)

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        fixed = all(part.shape.is_fully_defined() for part in arguments if tf.is_tensor(part))
        alone = not tf.distribute.has_strategy()  # XLA cannot update a mirrored variable
        return (fused if fixed and alone and tf.inside_function() else function)(*arguments)

    return run


def dense(gradient: Tensor) -> Tensor:
    """TensorFlow gives an embedding's gradient as scattered rows, with repeats."""
    return tf.convert_to_tensor(gradient) if NAME == "tensorflow" else gradient


def plain_gradient(gradient: Tensor, shape: tuple[int, ...]) -> Tensor:
    """A gradient in the form that a fused function takes, which may be bfloat16.

    TensorFlow leaves shapes open, and would spend a pass over memory on widening each to float32.
    """
    if NAME == "jax":
        return gradient
    gradient = dense(gradient)
    if tf.inside_function() and gradient.op.type == "Cast":
        gradient = gradient.op.inputs[0]
    return tf.reshape(gradient, shape)


def raw(variable: Any) -> Any:
    """A variable in the form that a fused function can update in place."""
    return (
        variable.value
        if NAME == "tensorflow" and isinstance(variable, keras.Variable)
        else variable
    )

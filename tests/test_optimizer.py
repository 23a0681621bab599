import numpy as np
import pytest

from helpers import random_model, tiny_config
from nmtlib.backend import keras, ops, to_numpy
from nmtlib.config import TrainingConfig
from nmtlib.training.loop import compile_objective
from nmtlib.training.optimizer import Optimizer, orthogonalize


@pytest.mark.parametrize(
    ("settings", "kind", "options"),
    [
        ({}, "AdamW", {}),
        ({"clip_norm": 0.5}, "AdamW", {"global_clipnorm": 0.5}),
        ({"adam_betas": (0.1, 0.1)}, "AdamW", {"beta_1": 0.1, "beta_2": 0.1}),
        ({"optimizer": "rmsprop"}, "RMSprop", {}),
        ({"optimizer": "sgd"}, "SGD", {}),
    ],
)
def test_each_rule_equals_kerass(settings, kind, options):
    rng = np.random.default_rng(0)
    start = rng.normal(size=(4, 3)).astype("float32")
    ours, theirs = keras.Variable(start), keras.Variable(start)
    config = TrainingConfig(learning_rate=0.1, weight_decay=0.2, **settings)
    optimizers = (
        Optimizer(config, {"kernel": ours}, "float32"),
        getattr(keras.optimizers, kind)(0.1, weight_decay=0.2, **options),
    )
    for gradient in rng.normal(size=(5, 4, 3)).astype("float32"):
        for optimizer, variable in zip(optimizers, (ours, theirs), strict=True):
            optimizer.apply([ops.array(gradient)], [variable])
    np.testing.assert_allclose(to_numpy(ours), to_numpy(theirs), atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 32), (32, 8)])
def test_orthogonalize_approaches_the_singular_vectors(shape):
    matrix = np.random.default_rng(0).normal(size=shape).astype("float32")
    u, _, vt = np.linalg.svd(matrix, full_matrices=False)
    result = to_numpy(orthogonalize(ops.array(matrix / np.linalg.norm(matrix))))
    np.testing.assert_allclose(u.T @ result @ vt.T, 0.95 * np.eye(8), atol=0.3)


def test_muon_takes_hidden_matrices_only():
    config = tiny_config({"training.optimizer": "muon"}).training
    model = random_model()
    state = compile_objective(model, config, "float32").optimizer.named_state()
    by_muon = {name for name in model.named_weights() if f"{name}/square" not in state}
    assert by_muon == {n for n in model.named_weights() if "kernel" in n and "softmax" not in n}


def test_the_schedule_warms_up_holds_and_decays():
    optimizer = Optimizer(TrainingConfig(warmup_steps=2, decay=0.4), {}, "float32")
    optimizer.planned_steps.assign(10)
    shares = [float(optimizer.schedule(float(step))) for step in range(1, 13)]
    assert shares == pytest.approx([0.5, 1, 1, 1, 1, 1, 1, 0.75, 0.5, 0.25, 0, 0])

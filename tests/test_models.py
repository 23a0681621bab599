import numpy as np
import pytest

from helpers import TRANSFORMER, random_model, softmax
from nmtlib import backend, make_config
from nmtlib.backend import keras, ops, to_numpy
from nmtlib.config import Sizes
from nmtlib.models import build_model, recurrent
from nmtlib.models.base import read_variables
from nmtlib.presets import PRESETS
from nmtlib.training.loss import Objective, masked_totals

VARIANTS = {
    "attention": {},
    "baseline": {
        "model.attention": "none",
        "model.teacher_forcing": False,
        "model.bidirectional": False,
    },
    "no attention": {"model.attention": "none"},
    "feeding": {"model.attention_position": "feeding", "model.decoder_layers": 2},
    "deep gru": {"model.cell": "gru", "model.encoder_layers": 2, "model.decoder_layers": 2},
    "feeding gru": {
        "model.cell": "gru",
        "model.attention_position": "feeding",
        "model.decoder_units": 5,
    },
    "dot": {"model.attention": "dot"},
    "general": {"model.attention": "general", "model.attention_position": "feeding"},
    "residual": {"model.residual": True, "model.encoder_layers": 2, "model.decoder_layers": 2},
    "tied": {"model.tie_embeddings": True},
    "unmasked": {"model.masking": False},
    "bert": {"model.encoder": "bert", "model.encoder_units": 64, "model.decoder_layers": 3},
    "transformer": TRANSFORMER,
    "post-norm": TRANSFORMER | {"model.pre_norm": False, "model.tie_embeddings": False},
}
SOURCE = np.array([[5, 6, 7, 8, 3], [9, 4, 3, 0, 0]], np.int32)
PREVIOUS = np.array([[2, 10, 11, 12], [2, 13, 14, 15]], np.int32)


@pytest.fixture(scope="module", params=VARIANTS)
def model(request):
    return random_model(VARIANTS[request.param])


def run(model, source=SOURCE, previous=PREVIOUS):
    return to_numpy(model(source, previous))


def test_a_later_token_cannot_change_earlier_logits(model):
    changed = PREVIOUS.copy()
    changed[:, 2] = 17
    before, after = run(model)[0], run(model, previous=changed)[0]
    np.testing.assert_allclose(before[:, :2], after[:, :2], atol=1e-6)
    assert np.allclose(before[:, 2], after[:, 2]) != getattr(model.config, "teacher_forcing", 1)


def test_the_source_matters_and_its_padding_does_not(model):
    logits = run(model)[0]
    np.testing.assert_allclose(run(model, np.pad(SOURCE, [(0, 0), (0, 3)]))[0], logits, atol=1e-5)
    np.testing.assert_allclose(run(model, SOURCE[1:, :3], PREVIOUS[1:])[0], logits[1:], atol=1e-5)
    assert not np.allclose(run(model, SOURCE[::-1].copy())[0], logits)


def test_attention_sums_to_one_over_real_tokens(model):
    weights = run(model)[1]
    np.testing.assert_allclose(weights.sum(-1), float(model.config.attention != "none"), atol=1e-5)
    assert (weights[1, :, 3:] == 0).all() == model.config.masking


def test_stepping_equals_teacher_forcing(model):
    logits, weights = run(model)
    step, state = model.start(ops.convert_to_tensor(SOURCE), 1, 4)
    for position in range(PREVIOUS.shape[1]):
        step_logits, state, step_weights = step(ops.convert_to_tensor(PREVIOUS[:, position]), state)
        np.testing.assert_allclose(to_numpy(step_logits), logits[:, position], atol=1e-4)
        np.testing.assert_allclose(to_numpy(step_weights), weights[:, position], atol=1e-5)


def test_every_weight_has_a_name_of_its_own(model):
    assert {id(w) for w in model.named_weights().values()} == {id(w) for w in model.weights}


def test_saved_names_do_not_change():
    rnns = [
        f"{layer}/{weight}"
        for layer in ("encoder_0_forward", "encoder_0_backward", "decoder_0")
        for weight in ("kernel", "recurrent_kernel", "bias")
    ]
    attention = [f"attention/{name}" for name in ("query_kernel", "key_kernel", "score_vector")]
    tables = ["source_embedding/embeddings", "target_embedding/embeddings"]
    expected = {*rnns, *attention, *tables, "softmax/kernel", "softmax/bias"}
    assert set(random_model().named_weights()) == expected


SCORES = {
    "bahdanau": lambda s, h, w, u, v: v[:, 0] @ np.tanh(s @ w + h @ u),
    "dot": lambda s, h: s @ h,
    "general": lambda s, h, w: s @ w.T @ h,
}


@pytest.mark.parametrize("kind", SCORES)
def test_attention_is_the_equation(kind):
    layer, rng = random_model({"model.attention": kind}).attention, np.random.default_rng(0)
    queries, memory = (rng.normal(size=(2, n, 16)).astype("float32") for n in (3, 5))
    context, weights = to_numpy(layer(queries, layer.keys(memory), memory, SOURCE != 0))
    kernels = layer.get_weights()
    for row, length in enumerate((5, 3)):
        for position, s in enumerate(queries[row]):
            scores = np.array([SCORES[kind](s, h, *kernels) for h in memory[row, :length]])
            np.testing.assert_allclose(weights[row, position, :length], softmax(scores), atol=1e-5)
            expected = softmax(scores) @ memory[row, :length]
            np.testing.assert_allclose(context[row, position], expected, atol=1e-5)


def test_a_residual_layer_that_outputs_nothing_passes_its_input_on():
    shallow, deep = random_model(), random_model(VARIANTS["residual"])
    shared = read_variables(shallow.named_weights())
    for name, weight in deep.named_weights().items():
        weight.assign(shared.get(name, np.zeros(weight.shape, "float32")))
    one, two = (to_numpy(m.encode(ops.array(SOURCE)).memory) for m in (shallow, deep))
    np.testing.assert_allclose(two, one, atol=1e-6)
    assert not np.allclose(run(deep)[0], run(deep, previous=PREVIOUS + 1)[0])


def test_the_backward_output_stands_at_its_own_token():
    model, changed = random_model(), SOURCE.copy()
    changed[:, 1] = 17
    before, after = (to_numpy(model.encode(ops.array(s)).memory) for s in (SOURCE, changed))
    differs = ~np.isclose(before, after, atol=1e-7).reshape(2, 5, 2, 8).all(-1)  # forward, backward
    assert differs[1].T.tolist() == [[False, True, True, False, False], [True, True] + [False] * 3]


@pytest.mark.parametrize(
    "place", ["embedding", "encoder", "output", "encoder_input", "encoder_recurrent"]
)
def test_dropout_acts_only_in_training(place):
    plain, dropping = random_model(), random_model({f"model.{place}_dropout": 0.5})
    np.testing.assert_allclose(run(dropping)[0], run(plain)[0], atol=1e-5)
    assert not np.allclose(to_numpy(dropping(SOURCE, PREVIOUS, training=True))[0], run(plain)[0])


@pytest.mark.parametrize("preset", [name for name in PRESETS if name != "transformer"])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_every_preset_meets_cudnns_conditions(preset, cell):
    narrow = {"model.cell": cell, "model.encoder_units": 4, "model.decoder_units": 8}
    if preset == "bert":
        narrow |= {"model.encoder_units": 64, "model.encoder_layers": 1}
    elif preset == "positionwise":
        narrow = {"model.cell": cell, "model.units": 4, "model.encoder_decoder": True}
    model = build_model(make_config(preset, settings=narrow).model, Sizes(9, 9, True, 9))
    rnns = [layer for layer in model.layers if isinstance(layer, keras.layers.RNN)]
    assert len(rnns) >= 2
    for layer in rnns:
        assert layer.activation is keras.activations.tanh
        assert layer.recurrent_activation is keras.activations.sigmoid
        assert (layer.use_bias, layer.unroll, layer.recurrent_dropout) == (True, False, 0)
        assert layer.use_cudnn == "auto"
        assert cell == "lstm" or layer.reset_after


def test_precision_follows_the_hardware(monkeypatch):
    monkeypatch.setattr(backend, "gpu", lambda: None)
    for has_it, precision in ((True, "bfloat16"), (False, "float32")):
        monkeypatch.setattr("nmtlib.hardware.cpu_has_bfloat16", lambda has_it=has_it: has_it)
        assert backend.choose_precision(recurrent=True) == precision
    monkeypatch.setattr(backend, "gpu", lambda: ("A100", 8.0))
    assert backend.choose_precision(recurrent=True) == "float32"


def test_padding_never_counts():
    labels = np.array([[5, 6, 3] + [0] * 7], np.int32)
    logits = np.random.default_rng(0).normal(size=(1, 10, 8)).astype("float32")
    logits[..., 0] = 9  # predicts padding everywhere
    padded, bare = (to_numpy(masked_totals(logits[:, :n], labels[:, :n], 0.1)) for n in (10, 3))
    assert (padded["tokens"], padded["correct"]) == (3, 0)
    np.testing.assert_allclose(list(padded.values()), list(bare.values()), rtol=1e-6)
    log_probs = np.log(softmax(logits[0, :3]))
    loss = -log_probs[range(3), labels[0, :3]].sum()
    assert padded["loss"] == pytest.approx(loss, rel=1e-5)
    assert padded["smoothed"] == pytest.approx(
        0.9 * loss - 0.1 * log_probs.mean(-1).sum(), rel=1e-5
    )


def test_logits_that_tie_share_the_win():
    logits = np.array([[0, 0, 0, 0, 2, 2], [0, 0, 0, 0, 1, 2], [0, 0, 0, 0, 3, 2]], "float32")
    assert to_numpy(masked_totals(logits, np.array([4, 4, 4], np.int32)))["correct"] == 1.5


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_hand_written_gradient_is_the_slope_of_the_loss(smoothing):
    rng = np.random.default_rng(0)
    logits, labels = (
        rng.normal(size=(1, 4, 6)).astype("float32"),
        np.array([[5, 4, 3, 0]], np.int32),
    )

    class Logits(keras.Model):
        def __init__(self):
            super().__init__()
            self.values = self.add_weight(logits.shape, keras.initializers.Constant(logits))

        def call(self, labels):
            return 3 * masked_totals(ops.array(self.values), labels, smoothing)["smoothed"]

    model = Logits()
    model.compile(keras.optimizers.SGD(1.0), loss=lambda _, loss: ops.reshape(loss, (1,)))
    model.train_on_batch(labels, np.zeros(1))

    def loss(values):
        log_probs = np.log(softmax(values[0, :3]))
        chosen = log_probs[range(3), labels[0, :3]]
        return -3 * ((1 - smoothing) * chosen + smoothing * log_probs.mean(-1)).sum()

    nudges = 1e-6 * np.eye(logits.size).reshape(-1, *logits.shape)
    slopes = [(loss(logits + nudge) - loss(logits - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose((logits - to_numpy(model.values)).ravel(), slopes, atol=1e-4)


@pytest.mark.parametrize("masking", [True, False])
def test_our_lstm_learns_exactly_as_kerass(monkeypatch, masking):
    settings = {"model.encoder_layers": 2, "model.masking": masking}
    batch = {"source": SOURCE, "previous": PREVIOUS, "labels": PREVIOUS[:, ::-1].copy()}
    monkeypatch.setattr("nmtlib.models.lstm.WIDE", 1)
    learned = []
    for kind in (recurrent.LSTM, keras.layers.LSTM):
        monkeypatch.setitem(recurrent.CELLS, "lstm", kind)
        objective = Objective(random_model(settings))
        objective.compile(keras.optimizers.SGD(1.0), jit_compile=False)
        backend.trace_once(objective)
        data = backend.as_dataset(lambda: iter([batch]))
        objective.fit(data, steps_per_epoch=1, shuffle=False, verbose=0)
        learned.append(read_variables(objective.model.named_weights()))
    for name, start in read_variables(random_model(settings).named_weights()).items():
        np.testing.assert_allclose(learned[0][name], learned[1][name], atol=1e-5)
        assert not np.allclose(learned[0][name], start)


def test_unshifted_labels_reach_the_decoder():
    model, labels = random_model(), np.array([[10, 11, 12, 3], [13, 3, 0, 0]], np.int32)
    batch = {"source": SOURCE, "previous": PREVIOUS, "labels": labels}
    seen = np.array([[2, 11, 12, 3], [2, 3, 0, 0]], np.int32)
    faulty = Objective(model, shift_labels=False)(batch)["loss"]
    assert to_numpy(faulty) == to_numpy(Objective(model)(batch | {"previous": seen})["loss"])
    assert to_numpy(faulty) != to_numpy(Objective(model)(batch)["loss"])

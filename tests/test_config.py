import pytest

from nmtlib import NmtError, make_config
from nmtlib.presets import PRESETS, PROTOCOLS, protocol_of


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_every_preset_is_valid_under_every_protocol(preset, protocol):
    assert protocol_of(make_config(preset, protocol)) == protocol


def test_one_fault_alone_is_labelled_mixed():
    assert protocol_of(make_config(settings={"data.split": "shuffle"})) == "mixed"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"training.epocs": 1}, "unknown setting training.epocs"),
        ({"epochs": 1}, "did you mean training.epochs"),
        ({"training.epochs": "ten"}, "training.epochs: .*integer"),
        ({"training.learning_rate": float("nan")}, "training.learning_rate"),
        ({"training.epochs": None}, "set one of"),
        ({"model.teacher_forcing": False}, "needs model.attention=none"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(NmtError, match=message):
        make_config("attention", settings=settings)


def test_a_given_budget_replaces_the_presets():
    training = make_config("attention", minutes=0.5).training
    assert (training.epochs, training.minutes) == (None, 0.5)

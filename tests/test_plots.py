import io

import numpy as np
import pytest

from nmtlib import plots
from nmtlib.translation.alignment import Alignment


def test_tokens_are_shown_as_text():
    tokens = ["$$", "$x$", "<b>", "猫", "$\\frac$"]
    figure = plots.heatmap(Alignment(tokens, tokens[:3], np.eye(3, 5), "$$ <b>"))
    figure.savefig(io.BytesIO(), format="png")
    labels = figure.axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == tokens
    assert not any(label.get_parse_math() for label in labels)
    np.testing.assert_array_equal(figure.axes[0].images[0].get_array(), np.eye(3, 5))


@pytest.mark.filterwarnings("error")  # matplotlib warns when it gives up on a layout
@pytest.mark.parametrize(("read", "written"), [(3, 400), (400, 3), (400, 400)])
def test_a_very_long_word_leaves_room_for_the_cells(read, written):
    source, target = ["m" * read, "</s>"], ["m" * written, "</s>"]
    figure = plots.heatmap(Alignment(source, target, np.eye(2), target[0]))
    figure.savefig(io.BytesIO(), format="png")
    assert figure.axes[0].get_window_extent().height > 0.4 * figure.dpi


def test_a_missing_font_is_named():
    figure = plots.matrix(np.eye(1), ["\U00013000"], ["a"], "title")
    assert "install a font" in figure.get_supxlabel()


def test_figures_of_the_starter_corpus_say_so(trained):
    assert "synthetic starter corpus" in plots.learning_curves(trained.record, "x").get_suptitle()

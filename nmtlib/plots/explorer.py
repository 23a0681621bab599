"""Widgets for JupyterLab: type a sentence, and see what one or two models make of it."""

from pathlib import Path
from typing import Any

import ipywidgets as widgets
from IPython.display import display

import nmtlib
from nmtlib.errors import NmtError
from nmtlib.plots import page
from nmtlib.plots.attention import heatmap
from nmtlib.plots.style import image_bytes
from nmtlib.translation.alignment import Alignment
from nmtlib.translation.translator import Translator

Model = Translator | str | Path | None
# Only live widgets bring this rule, so the figure below them shows wherever they do not.
_HIDE_FIGURE = (
    "<style>.jp-OutputArea-child:has(.nmt-explorer) + .jp-OutputArea-child {display: none}</style>"
)


def explore(
    model: Model = None, other: Model = None, text: str = "Tom looks very tired today."
) -> Explorer:
    """Explore a model, given as a folder or a `Translator`; with `other`, two side by side."""
    models = [model] if other is None else [model, other]
    return Explorer([m if isinstance(m, Translator) else nmtlib.load(m) for m in models], text)


class Explorer:
    def __init__(self, translators: list[Translator], text: str) -> None:
        wide = {"layout": {"width": "95%"}, "style": {"description_width": "7em"}}
        self.text = widgets.Text(text, description="Sentence", **wide)
        self.forced = widgets.Text(
            description="Translation", placeholder="the model's own, unless you type one", **wide
        )
        self.subwords = widgets.Checkbox(description="Show subwords", **wide)
        self.panels = [Panel(translator, self) for translator in translators]
        boxes = widgets.HBox([panel.box for panel in self.panels])
        self.box = widgets.VBox(
            [self.text, self.forced, self.subwords, boxes, widgets.HTML(_HIDE_FIGURE)]
        ).add_class("nmt-explorer")

    def _ipython_display_(self) -> None:
        display(self.box)
        if shown := next((panel for panel in self.panels if panel.alignment), None):
            assert shown.alignment
            figure = heatmap(shown.alignment, corpus=shown.translator.description.corpus)
            display({"image/png": image_bytes(figure, "png", dpi=90)}, raw=True)


class Panel:
    """One model's part of the explorer."""

    def __init__(self, translator: Translator, explorer: Explorer) -> None:
        self.translator, self.explorer = translator, explorer
        self.alignment: Alignment | None = None
        attends = translator.config.model.attention != "none"
        layers, heads = translator.attention_shape if attends else (1, 1)
        narrow = {
            "layout": {"width": "11em"},
            "style": {"description_width": "3em"},
            "disabled": layers * heads == 1,
        }
        self.layer = widgets.Dropdown(
            options=range(1, layers + 1), value=layers, description="Layer", **narrow
        )
        each_head = [(str(number), number) for number in range(1, heads + 1)]
        self.head = widgets.Dropdown(
            options=[("mean", 0), *each_head], description="Head", **narrow
        )
        self.view, self.ranking = widgets.HTML(), widgets.HTML()
        title = widgets.Label(f"{translator.folder.path.name}: {translator.describe()}")
        choosers = widgets.HBox([self.layer, self.head])
        self.box = widgets.VBox(
            [title, choosers, self.view, self.ranking], layout={"flex": "1 1 0", "min_width": "0"}
        )
        for control in (explorer.text, explorer.forced, explorer.subwords, self.layer, self.head):
            control.observe(self.update, "value")
        self.update()

    def update(self, change: Any = None) -> None:
        text, forced = self.explorer.text.value, self.explorer.forced.value.strip() or None
        words, self.alignment = not self.explorer.subwords.value, None
        if not text.strip():
            self.view.value, self.ranking.value = page.message("Type a sentence."), ""
            return
        try:
            layer, head = self.layer.value, self.head.value or None
            self.alignment = self.translator.attend(text, forced, words, layer, head)
            self.view.value = page.view(self.alignment, self.translator.description.corpus)
        except NmtError as error:
            self.view.value = page.message(f"No heatmap: {error}.")
        if not change or change.owner is self.explorer.text:
            (best,) = self.translator.alternatives([text])
            self.ranking.value = page.ranking([(option.text, option.score) for option in best])

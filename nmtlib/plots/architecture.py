"""A diagram of a recurrent model, drawn from its config."""

from matplotlib.figure import Figure

from nmtlib.config import RecurrentConfig
from nmtlib.plots.style import PALETTE, finish, new_figure


def architecture(config: RecurrentConfig, title: str, corpus: str = "") -> Figure:
    """The encoder on the left and the decoder on the right; data flows upwards."""
    cell, attends = config.cell.upper(), config.attention != "none"
    memory = config.memory

    def stack(layers: int, name: str) -> str:
        return f"{layers} × {name}" if layers > 1 else name

    def dropout(rate: float) -> str:
        return f", dropout {rate:g}" if rate else ""

    embedding = f"embedding{dropout(config.embedding_dropout)}"
    bert = config.encoder == "bert"
    reader = "BERT layer" if bert else f"bidirectional {cell}" if config.bidirectional else cell
    encoder = stack(config.encoder_layers, reader)
    read = f"{'embedding' if bert else embedding}\n(batch, source, "
    read += f"{memory if bert else config.embedding_size})"
    if any(weights.startswith("encoder") for weights in config.constrained):
        bound = f"max norm {config.max_norm:g}" if config.constraint == "max_norm" else "unit norm"
        encoder += f",\n{bound}"
    decoder = f"{stack(config.decoder_layers, cell)}\n(batch, target, {config.decoder_units})"
    softmax = f"softmax{dropout(config.output_dropout)}\n(batch, target, vocabulary)"
    # name: column, row, text, colour
    boxes: dict[str, tuple[float, float, str, int | None]] = {
        "source": (0, 0, "source tokens\n(batch, source)", None),
        "embed": (0, 1, read, 1),
        "encoder": (0, 2, f"encoder: {encoder}\n(batch, source, {memory})", 0),
        "decoder": (1, 2, f"decoder: {decoder}", 0),
        "softmax": (1, 3 + attends, softmax, 2),
    }
    arrows = [
        ("source", "embed", ""),
        ("embed", "encoder", ""),
        ("encoder", "decoder", "context vector" if bert else "last state"),
    ]
    if config.teacher_forcing:
        boxes["previous"] = (1, 0, "previous target tokens\n(batch, target)", None)
        boxes["inputs"] = (1, 1, f"{embedding}\n(batch, target, {config.embedding_size})", 1)
        arrows.append(("previous", "inputs", ""))
    else:
        boxes["inputs"] = (1, 1, f"last output, repeated\n(batch, target, {memory})", 7)
        arrows.append(("encoder", "inputs", ""))
    arrows += [("inputs", "decoder", ""), ("decoder", "softmax", "")]
    if attends:
        boxes["attention"] = (0.25, 3.2, f"attention\n(batch, target, {memory})", 4)
        arrows += [
            ("encoder", "attention", "every output"),
            ("decoder", "attention", "query"),
            ("attention", "softmax", "context"),
        ]

    figure, axes = new_figure(8, 4.2 + attends)
    drawn = {}
    for name, (column, row, text, colour) in boxes.items():
        face = "white" if colour is None else tuple(0.65 + 0.35 * c for c in PALETTE[colour])
        box = {"boxstyle": "round,pad=0.45", "facecolor": face, "edgecolor": "0.4"}
        drawn[name] = axes.text(column, row, text, ha="center", va="center", bbox=box, fontsize=10)
    for start, end, label in arrows:
        tail, head = drawn[start].get_position(), drawn[end].get_position()
        both_ways = label == "query" and config.attention_position == "feeding"
        line = {
            "arrowstyle": "<|-|>" if both_ways else "-|>",
            "color": "0.25",
            "patchA": drawn[start].get_bbox_patch(),
            "patchB": drawn[end].get_bbox_patch(),
        }
        axes.annotate("", head, tail, arrowprops=line)
        middle = ((tail[0] + head[0]) / 2, (tail[1] + head[1]) / 2)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(*middle, label, ha="center", va="center", fontsize=9, bbox=backing, zorder=5)
    axes.set(xlim=(-0.45, 1.45), ylim=(-0.4, 3.4 + attends))
    axes.axis("off")
    return finish(figure, title, corpus)

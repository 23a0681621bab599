"""How often each head of an English-German Transformer attends most to the right source word.

python benchmarks/alignment.py MODEL
"""

import json
import sys

import nmtlib
from nmtlib.evaluation import alignment_accuracy
from task import RECORDS

if __name__ == "__main__":
    model = nmtlib.load(sys.argv[1])
    layers, heads = model.attention_shape
    choices = {f"head {head}": head for head in range(1, heads + 1)} | {"mean of heads": None}
    record = {
        f"layer {layer}": {
            name: round(alignment_accuracy(model, 200, layer, head)["attention"], 3)
            for name, head in choices.items()
        }
        for layer in range(1, layers + 1)
    }
    (RECORDS / "alignment.json").write_text(json.dumps(record, indent=1) + "\n")
    print(record)

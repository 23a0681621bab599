"""Execute notebooks in place on the real corpus, and strip what must not be committed.

python tools/refresh_notebooks.py notebooks/04_attention.ipynb
"""

import sys
import tempfile
from pathlib import Path

import nbformat
import papermill

from nmtlib.corpus.catalogue import load_corpus

WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    overrides = {"reuse": False} if "reuse" in papermill.inspect_notebook(str(path)) else {}
    with tempfile.TemporaryDirectory() as scratch:
        executed = papermill.execute_notebook(
            str(path.resolve()), None, overrides, cwd=scratch, progress_bar=False
        )
    results = {cell.id: cell for cell in executed.cells}
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, cell in enumerate(code_cells, 1):
        # Corpus rows are not ours to publish.
        hidden = "corpus-rows" in cell.metadata.get("tags", [])
        outputs = [] if hidden else results[cell.id].outputs
        # Widgets need their kernel. Without it, the figure that follows them stands in.
        cell.outputs = [output for output in outputs if WIDGET not in output.get("data", {})]
        cell.execution_count = count
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = count
    nbformat.write(notebook, path)


if __name__ == "__main__":
    load_corpus("tatoeba-deu")  # fails here, rather than fall back to the starter corpus
    for name in sys.argv[1:]:
        refresh(Path(name))

"""Build a static site of the docs and the executed notebooks, with Sphinx.

python tools/build_site.py site [executed]

Notebooks in the second folder, which `nmt rerun` writes, take the place of the committed ones.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from sphinx.cmd.build import build_main

ROOT = Path(__file__).resolve().parent.parent
PAGES = ("docs/*", "notebooks/*.ipynb", "benchmarks/records/*.png", "CHANGELOG.md", "LICENSE")
SETTINGS = """
project = html_title = "nmtlib"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = False
nb_execution_mode = "off"
nb_merge_streams = True
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
html_static_path, html_css_files = ["static"], ["tables.css"]
myst_heading_anchors = 3
"""
TABLES = """
.dataframe { border: 0; border-collapse: collapse; font-size: 85%; text-align: right }
.dataframe :is(td, th) { border: 0; border-bottom: 1px solid #8884; padding: .25em .7em }
"""
CONTENTS = "\n```{{toctree}}\n:hidden:\n:glob:\n:caption: {}\n\n{}\n```\n"


def build(site: Path, executed: Path | None = None) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch)
        for file in (file for pattern in PAGES for file in ROOT.glob(pattern)):
            (source / file.parent.relative_to(ROOT)).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, source / file.relative_to(ROOT))
        for file in executed.iterdir() if executed else ():
            if file.suffix == ".ipynb":
                shutil.copyfile(file, source / "notebooks" / file.name)
        index = (ROOT / "README.md").read_text("utf-8")
        index += CONTENTS.format("The course", "notebooks/*")
        index += CONTENTS.format("The manual", "docs/*\nCHANGELOG")
        (source / "index.md").write_text(index, "utf-8")
        (source / "conf.py").write_text(SETTINGS)
        (source / "static").mkdir()
        (source / "static" / "tables.css").write_text(TABLES)
        options = ["--quiet", "--fail-on-warning", "--doctree-dir", str(source / ".doctrees")]
        return int(build_main([*options, scratch, str(site)]))


if __name__ == "__main__":
    sys.exit(build(*map(Path, sys.argv[1:] or ["site"])))

import re
import runpy
from pathlib import Path

import pytest

TOOL = runpy.run_path(str(Path(__file__).parent.parent / "tools" / "refresh_docs.py"))
each_page = pytest.mark.parametrize("page", TOOL["PAGES"], ids=lambda page: page.name)


@each_page
def test_its_tables_are_those_of_the_records(page):
    assert page.read_text("utf-8") == TOOL["refreshed"](page), "run tools/refresh_docs.py"


@each_page
def test_its_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert not [target for target in targets if not (page.parent / target).exists()]

"""The explorer and the attention page, in Python and in a real browser."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import nmtlib
from nmtlib import cli

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
HOSTILE = "Tom opens <b> the $x$ door."


@pytest.fixture
def browser():
    """A page that may reach this machine alone. `browser.refused` lists what else it asked for."""
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = chromium.new_page(viewport={"width": 1400, "height": 1300})
        page.refused = []
        page.route(
            lambda url: not url.startswith(("http://127.0.0.1:", "file:")),
            lambda route: (page.refused.append(route.request.url), route.abort()),
        )
        yield page
        chromium.close()


@pytest.fixture
def lab(tmp_path):
    """The address of a JupyterLab that serves `tmp_path`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        f"--port={port}",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        "--IdentityProvider.token=test",
        f"--LabApp.workspaces_dir={tmp_path / 'workspaces'}",
        f"--LabApp.user_settings_dir={tmp_path / 'settings'}",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path) as server:
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
        server.terminate()


def light_of(words):
    """How strongly each word is lit."""
    script = "words => words.map(word => +getComputedStyle(word).getPropertyValue('--lit'))"
    return words.evaluate_all(script)


def test_the_page_lights_up_words_and_shows_text_as_text(transformer, browser, tmp_path):
    file = tmp_path / "page.html"
    arguments = [HOSTILE, "--translation", HOSTILE, "-m", str(transformer.folder), "-o", str(file)]
    assert cli.run(["attention", *arguments]) == 0
    alignment = transformer.translator.attend(HOSTILE, HOSTILE)
    browser.goto(file.as_uri())
    read, written = browser.locator(".word.read"), browser.locator(".word.written")
    assert read.all_inner_texts() == alignment.source
    assert browser.title() == browser.locator(".translation").inner_text() == HOSTILE
    assert not any(light_of(read))
    written.nth(1).hover()
    np.testing.assert_allclose(light_of(read), alignment.weights[1], atol=0.006)
    expect(browser.locator(".choices :visible").first).to_contain_text("or it might have begun")
    read.nth(0).hover()
    np.testing.assert_allclose(light_of(written), alignment.weights[:, 0], atol=0.006)
    assert not browser.refused


def test_it_works_in_jupyterlab(transformer, trained, browser, lab, tmp_path):
    folders = [str(run.folder) for run in (transformer, trained)]
    code = f"import nmtlib\nnmtlib.explore(*{folders!r}, text='Tom opens the door.')"
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(book, tmp_path / "explore.ipynb")
    expect.set_options(timeout=120_000)
    browser.goto(f"{lab}/lab/tree/explore.ipynb?token=test")
    expect(browser.get_by_text("| Idle")).to_be_visible()
    browser.locator(".jp-Cell .cm-content").first.press("Control+Enter")
    translations = browser.locator(".nmt .translation")
    expect(translations).to_have_text(["Tom macht die Tür auf."] * 2)
    figure = browser.locator(".jp-RenderedImage img")
    expect(figure).to_be_attached()
    expect(figure).to_be_hidden()

    browser.get_by_label("Sentence").fill(HOSTILE)
    browser.get_by_label("Translation").fill(HOSTILE)
    expect(translations).to_have_text([HOSTILE] * 2)
    first = browser.locator(".nmt").first
    first.locator(".word.written").first.hover()
    expected = transformer.translator.attend(HOSTILE, HOSTILE).weights[0]
    np.testing.assert_allclose(light_of(first.locator(".word.read")), expected, atol=0.006)
    browser.screenshot(path=tmp_path / "explorer.png")
    assert not browser.locator(".nmt mjx-container").count()
    assert not browser.refused


def test_each_control_changes_what_is_shown(transformer):
    explorer = nmtlib.explore(transformer.folder, text="Tom opens the bottle.")
    (panel,), attend = explorer.panels, transformer.translator.attend
    assert panel.ranking.value.count("<li>") > 1
    panel.layer.value, panel.head.value = 1, 2
    explorer.subwords.value, explorer.forced.value = True, "Nein."
    expected = attend("Tom opens the bottle.", "Nein.", words=False, layer=1, head=2)
    assert panel.alignment.target == expected.target
    np.testing.assert_array_equal(panel.alignment.weights, expected.weights)
    for text, message in ((" ", "Type a sentence"), ("door " * 200, "1 to 127 tokens")):
        explorer.text.value = text
        assert message in panel.view.value


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml")])
def test_the_command_writes_pictures(transformer, tmp_path, capsys, name, start):
    command = ["attention", "Tom opens the door.", "-m", str(transformer.folder), "-o"]
    assert cli.run([*command, str(tmp_path / name)]) == 0
    assert capsys.readouterr().out == "Tom macht die Tür auf.\n"
    assert (tmp_path / name).read_bytes().startswith(start)
    assert cli.run([*command, str(tmp_path / "a.doc")]) == 2
    assert cli.run([*command, str(tmp_path / "b.png"), "--head", "3"]) == 2
    assert [file.name for file in tmp_path.iterdir()] == [name]

"""Workbooks, JSON Lines and TMX; and choosing columns, directions and sides in any format."""

import gzip
import io
import json
import random
import zipfile
from contextlib import suppress

import openpyxl
import pytest

from helpers import write_pairs
from nmtlib import NmtError
from nmtlib.config import DataConfig
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.splits import split_corpus

PAIRS = [("Go & see.", "Geh & schau."), ("007", "007"), ("Big feet.", "Große Füße.")]
TURNED = [pair[::-1] for pair in PAIRS]
THREE = "id\tFrench\ten\tde-DE\n" + "".join(f"1\tx\t{s}\t{t}\n" for s, t in PAIRS)


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()  # its first sheet stays empty
    for number, rows in enumerate(sheets, 1):
        page = book.create_sheet(f"page {number}")
        for row in rows:
            page.append(row)
    book.save(saved)
    return saved.getvalue()


def json_lines(records):
    return "".join(f"{json.dumps(record)}\n\n" for record in records)


def tmx(units, attribute="xml:lang", prologue="", root="<tmx>"):
    body = "".join(
        "<tu><note>no</note>"
        + "".join(f'<tuv {attribute}="{code}"><seg>{text}</seg></tuv>' for code, text in u.items())
        + "</tu>"
        for u in units
    ).replace(" & ", " &amp; ")
    start = '<?xml version="1.0" encoding="UTF-8"?>'
    return f'{start}{prologue}{root}<header srclang="EN-US"/><body>{body}</body></tmx>'


def zipped(name, content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load_corpus(tmp_path / name, **options)


UNITS = [{"de": t, "en": s} for s, t in PAIRS]
FILES = {
    "plain.xlsx": workbook([["Read me"]], PAIRS),
    "titled.XLSX": workbook(
        [["My pairs"], [], [None, "English", "German"], *([None, *p] for p in PAIRS)]
    ),
    "numbered.xlsx.zip": zipped("a.xlsx", workbook([[n, *p] for n, p in enumerate(PAIRS)])),
    "hub.jsonl": json_lines({"id": 1, "translation": {"en": s, "de": t}} for s, t in PAIRS),
    "flat.jsonl": json_lines({"id": 1, "en": s, "de": t, "note": "x"} for s, t in PAIRS),
    "roles.json": json_lines({"target": t, "source": s} for s, t in PAIRS).encode("utf-16"),
    "new.tmx": tmx(UNITS, root='<tmx xmlns="http://www.lisa.org/tmx14">'),
    "old.tmx.gz": gzip.compress(tmx(UNITS, "lang", '<!DOCTYPE tmx SYSTEM "tmx11.dtd">').encode()),
    "resaved.tmx": tmx(UNITS).replace("><tu", ">\r\n<tu").encode("utf-16"),
    "regions.tmx": tmx([{"en-US": PAIRS[0][0], "de_DE": PAIRS[0][1]}, *UNITS[1:]]),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_pairs(tmp_path, name):
    columns = "en,de" if name.endswith(".jsonl") else None
    assert read(tmp_path, name, FILES[name], columns=columns).pairs == PAIRS
    assert read(tmp_path, name, FILES[name], columns=columns, reverse=True).pairs == TURNED


@pytest.mark.parametrize(
    ("name", "content", "columns"),
    [
        ("a.tsv", THREE, "de,en-US"),
        ("a.tsv", THREE, "German, English"),
        ("a.tsv", THREE, "4,3"),
        ("a.csv", "Question,Answer\n" + "".join(f"{s},{t}\n" for s, t in PAIRS), "answer,question"),
        ("deu-eng.zip", zipped("deu.txt", "".join(f"{s}\t{t}\n" for s, t in PAIRS)), "de,en"),
        ("a.tmx", FILES["regions.tmx"], "de-DE,en"),
        ("a.tmx", tmx({"de-AT": "x", "de-DE": t, "en": s} for s, t in PAIRS), "de-de,en"),
        ("a.jsonl", FILES["hub.jsonl"], ("de", "en")),
    ],
    ids=range(8),
)
def test_columns_are_chosen_by_heading_language_or_number(tmp_path, name, content, columns):
    assert read(tmp_path, name, content, columns=columns).pairs == TURNED


def test_inline_codes_are_dropped_and_their_text_kept(tmp_path):
    marked = '<bpt i="1">&lt;b></bpt>Bi<hi>g</hi><ept>&lt;/b></ept><ph>br<sub>no</sub></ph>feet.'
    assert read(tmp_path, "a.tmx", tmx([{"en": marked, "de": "Große Füße."}])).pairs == PAIRS[2:]


BOMB = '<!DOCTYPE tmx [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>'


@pytest.mark.parametrize(
    ("name", "content", "columns", "cause"),
    [
        ("a.tmx", tmx([{"en": "a", "de": "b", "fr": "c"}]), None, "en, de, fr: name two"),
        ("a.tmx", tmx([{"en": "a", "zh-CN": "b", "zh-TW": "c"}]), None, "both zh-cn and zh-tw"),
        ("a.tmx", tmx(UNITS), "en,fr", "no column fr: it has de, en"),
        ("a.tmx", tmx(UNITS)[:-9], None, "not well-formed"),
        ("a.tmx", tmx([{"en": "&b;", "de": "b"}], prologue=BOMB), None, "entities"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n[1]', None, "line 2 .* not a JSON object"),
        ("a.jsonl", FILES["hub.jsonl"], None, "en, de: name two"),
        ("a.jsonl", "[" * 100_000, None, "not a JSON object"),
        ("a.jsonl", '{"en": "\\ud800", "de": "b"}', None, "surrogate"),
        ("a.jsonl", json_lines({str(n): "a"} for n in range(2000)), None, "limit of 1,000"),
        ("a.xlsx", workbook(PAIRS, TURNED), None, "page 1, page 2: name one with --sheet"),
        ("a.xlsx", "Go.\tGeh.", None, "not a workbook"),
        ("a.xlsx", zipped("sheet.xml", b" " * 40_000_000), None, "limit of 32 MB"),
        ("a.xls", "old", None, "save it as .xlsx"),
        ("a.tsv", "Go.\tGeh.", "en,de", "no header, so give numbers"),
        ("a.tsv", "Go.\tGeh.", "1,3", "no row .* fills both"),
        ("a.tsv", THREE, "en,English", "the same column"),
        ("a.tsv", THREE, "en", "as in en,de"),
    ],
    ids=range(18),
)
def test_what_is_unclear_or_too_much_is_named(tmp_path, name, content, columns, cause):
    with pytest.raises(NmtError, match=cause):
        read(tmp_path, name, content, columns=columns)


def test_a_sheet_is_chosen_by_name(tmp_path):
    assert read(tmp_path, "a.xlsx", workbook(PAIRS, TURNED), sheet="page 2").pairs == TURNED


def test_each_pair_knows_its_line(tmp_path):
    content = 'A title\n\nen,de\nGo.,Geh.\n\n"Two\nlines.",Zwei.\nHi.,Hallo.\n'
    assert list(read(tmp_path, "a.csv", content).lines) == [4, 6, 8]


@pytest.mark.parametrize("name", ["hub.jsonl", "new.tmx", "plain.xlsx", "old.tmx.gz"])
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    rng, whole = random.Random(0), FILES[name]
    whole, refused = whole.encode() if isinstance(whole, str) else whole, 60
    for _ in range(60):
        start, other = rng.randrange(len(whole)), rng.randrange(len(whole))
        content = whole[:start] + whole[other : other + 9] + whole[start + rng.choice((0, 9)) :]
        with suppress(NmtError):
            assert len(read(tmp_path, name, content, columns="1,2").pairs) <= 4
            refused -= 1
    assert refused > 10


def test_sides_of_ones_own_replace_the_split_and_never_reach_training(tmp_path, small_corpus):
    pairs = small_corpus.pairs
    corpus, test = write_pairs(tmp_path / "all.tsv", pairs), [(pairs[0].source.upper(), "Anders.")]
    whole = load_corpus(corpus)
    mine = load_corpus(corpus, test=write_pairs(tmp_path / "test.tsv", test))
    usual, splits = (split_corpus(loaded, DataConfig()) for loaded in (whole, mine))
    assert (splits.test, splits.dropped) == (test, {"held_out_source": 1})
    assert set(splits.dev) == set(usual.dev) - {pairs[0]}
    assert set(splits.train) == set(usual.train + usual.test) - {pairs[0]}
    assert mine.fingerprint != whole.fingerprint == small_corpus.fingerprint
    assert mine.reversed().test == [test[0][::-1]]

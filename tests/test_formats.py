import csv
import gzip
import io
import random
import unicodedata
import zipfile

import pytest

from nmtlib import NmtError
from nmtlib.config import DataConfig
from nmtlib.corpus.catalogue import load_corpus
from nmtlib.corpus.cleaning import clean
from nmtlib.files import read_lines, write_atomically

PAIRS = [
    ('"Run!', '"Lauf!'),
    ("Go.", "Geh."),
    ('He said "no".', 'Er sagte "nein".'),
    ("Well, big feet; too big.", "Nun, große Füße; zu groß."),
    ("NA", "null"),
    ("007", "007"),
    ("It costs 5 €.", "Es kostet 5 €."),
]
CLEAN = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"


def spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(tmp_path, content, name="pairs.txt", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_corpus(path, **options).pairs


RESAVED = {
    "clean": CLEAN,
    "attribution": CLEAN.replace("\n", f"\t{CREDIT}\n"),
    "some attribution": CLEAN.replace("\n", f"\t{CREDIT}\n", 2),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n\t\n \n"),
    "no last newline": CLEAN[:-1],
    "names": "English\tGerman\n" + CLEAN,
    "native names": "Englisch\tDeutsch\n" + CLEAN,
    "codes": "en-US\tde_DE\n" + CLEAN,
    "long codes": "eng\tdeu\tattribution\n" + CLEAN,
    "roles": "Source text\tTarget text\n" + CLEAN,
    "roles swapped": "target\tsource\n" + "".join(f"{t}\t{s}\n" for s, t in PAIRS),
    "title": "My sentences, 2026\n\nEnglish\tGerman\n" + CLEAN,
    "padded title": "My sentences\t\nen\tde\n" + CLEAN,
    "row numbers": "".join(f"{n}\t{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "id column": "id\ten\tde\n" + "".join(f"{n}\t{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "nfd": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" €", "\u202f€").replace(" ", "\u00a0"),
    "spreadsheet tabs": spreadsheet(PAIRS, delimiter="\t"),
    "all quoted": spreadsheet(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "csv": spreadsheet(PAIRS),
    "csv with semicolons": spreadsheet([("en", "de"), *PAIRS], delimiter=";"),
    "csv with a note of its delimiter": "sep=;\n" + spreadsheet(PAIRS, delimiter=";"),
    "line break in a cell": spreadsheet([(s.replace(" big ", "\nbig "), t) for s, t in PAIRS]),
}


@pytest.mark.parametrize("variant", RESAVED)
def test_a_resaved_file_gives_the_same_pairs(tmp_path, variant):
    assert read(tmp_path, RESAVED[variant]) == PAIRS


@pytest.mark.parametrize("delimiter", "\t,")
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path, delimiter):
    rng = random.Random(0)

    def sentence():
        return " ".join(
            rng.choices(['"', "a,", "b;", '"c"', "ü", "it's", "x."], k=rng.randint(2, 4))
        )

    for _ in range(50):
        pairs = [(sentence(), sentence()) for _ in range(8)]
        assert read(tmp_path, spreadsheet(pairs, delimiter=delimiter)) == pairs


def test_quotes_around_a_whole_sentence_are_text(tmp_path):
    assert read(tmp_path, '"Run!"\t"Lauf!"\nGo.\tGeh.\n')[0] == ('"Run!"', '"Lauf!"')


@pytest.mark.parametrize("first", [("English", "Englisch"), ("No.", "Ja."), ("Hi", "Hallo")])
def test_a_first_pair_is_not_taken_for_a_header(tmp_path, first):
    assert read(tmp_path, "\t".join(first) + "\n" + CLEAN) == [first, *PAIRS]


@pytest.mark.parametrize(
    ("encoding", "target"),
    [("cp1252", "Füße €"), ("latin-1", "Füße"), ("gbk", "你好"), ("utf-16-le", "Füße")],
)
def test_other_encodings_are_refused_until_named(tmp_path, encoding, target):
    content = f"Feet\t{target}\n".encode(encoding)
    with pytest.raises(NmtError, match=r"pairs\.txt.*--encoding"):
        read(tmp_path, content)
    assert read(tmp_path, content, encoding=encoding) == [("Feet", target)]


def test_nuls_are_refused(tmp_path):
    with pytest.raises(NmtError, match=r"NUL.*--encoding"):
        read(tmp_path, "Go.\tGeh.\n".encode("utf-32"))


@pytest.mark.parametrize("separator", ["\u2028", "\x85", "\f", "\r"])
def test_only_a_line_feed_ends_a_line(tmp_path, separator):
    assert read(tmp_path, f"Go{separator}on.\tWeiter.\nHi.\tHallo.\n") == [
        ("Go on.", "Weiter."),
        ("Hi.", "Hallo."),
    ]


def test_packed_files(tmp_path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("deu-eng/_about.txt", "About")
        archive.writestr("deu-eng/deu.txt", CLEAN)
        archive.writestr("__MACOSX/deu-eng/._deu.txt", b"\0\5")
    assert read(tmp_path, packed.getvalue(), "deu-eng.zip") == PAIRS
    assert read(tmp_path, gzip.compress(CLEAN.encode()), "deu.txt.gz") == PAIRS
    with pytest.raises(NmtError, match="cannot be unpacked"):
        read(tmp_path, gzip.compress(CLEAN.encode())[:-9], "cut.txt.gz")


def test_aligned_files_must_be_equally_long(tmp_path):
    (tmp_path / "b.de").write_text("x\n" * 4)
    with pytest.raises(NmtError, match=r"a\.en has 5 lines but .*b\.de has 4"):
        read(tmp_path, "x\n" * 5, "a.en", target_file=tmp_path / "b.de")


def test_a_blank_on_one_side_drops_only_that_pair(tmp_path):
    (tmp_path / "b.de.gz").write_bytes(gzip.compress(b"Eins\n\nDrei\n\n"))
    pairs = read(tmp_path, "One\nTwo\nThree\n", "a.en", target_file=tmp_path / "b.de.gz")
    assert clean(pairs, DataConfig()) == ([("One", "Eins"), ("Three", "Drei")], {"empty": 1})
    assert read(tmp_path, "One\tEins\nTwo\t\nThree\tDrei\n") == pairs


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("One language.\nOnly, you see.\nNothing else.\n", "no tab"),
        ("Go.,Geh.\nHi, Tom.,Hallo, Tom.\nRun.,Lauf.\n", "unevenly"),
        ("Hi, Tom;Hallo, Tom\nWell, go;Nun, geh\n", "both commas and semicolons"),
        ("", "no sentence pairs"),
    ],
)
def test_an_ambiguous_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(NmtError, match=cause):
        read(tmp_path, content)


def test_limits_are_named(tmp_path):
    with pytest.raises(NmtError, match="limit of 1,000,000 characters"):
        read(tmp_path, b"a" * 3_000_000)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("deu.txt", b"a\tb\n" * 10_000_000)
    with pytest.raises(NmtError, match="limit of 32 MB"):
        read(tmp_path, packed.getvalue(), "bomb.zip")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out.txt"
    write_atomically(path, "good\n")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(NmtError, match="No space left"):
        write_atomically(path, "new\n")
    assert read_lines(path) == ["good"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_tab_inside_a_quoted_cell(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text('Go.\tGeh.\n"One\ttwo."\tEins zwei.\n"Run!\tLauf!"\n')
    assert load_corpus(path).pairs[1:] == [("One two.", "Eins zwei."), ('"Run!', 'Lauf!"')]

import random
import re

import pytest

from nmtlib import NmtError, cli
from nmtlib.translation.subtitle_files import TAG, SubtitleFile
from nmtlib.translation.subtitles import LINE_WIDTH, deal_out, translate_subtitles, wrap

SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Good morning.</i>

2
00:00:03,000 --> 00:00:04,000 X1:10 X2:20
- Who is there?
- <b>Nobody</b> is.

3
00:00:05,000 --> 00:00:06,000
42

4
00:00:07,000 --> 00:00:08,000
Wait. When the train comes,

5
00:00:08,100 --> 00:00:09,000
<font color="red">we will leave.</font>

6
00:00:10,000 --> 00:00:11,000
I saw a very...

7
00:00:11,000 --> 00:00:12,000
...large dog.
"""
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.000 align:start line:0
<v Ann>Salt &amp; pepper
<v Bob>is 1 &lt; 2?

NOTE not to be translated

00:03.000 --> 00:04.000

00:05.000 --> 00:06.000
<c.loud>Yes.</c>
"""


def shouted(content, suffix=None):
    """The file as a model that writes in capitals gives it, and the sentences that it read."""
    read = []

    def translate(sentences):
        read.extend(sentences)
        return [sentence.upper() for sentence in sentences]

    file = SubtitleFile(content.removesuffix("\n").split("\n"), "film")
    return translate_subtitles(file, translate, suffix), read


def test_sentences_are_read_whole_and_all_else_stays():
    result, read = shouted(SRT)
    assert read == [
        "Good morning.",
        "Who is there?",
        "Nobody is.",
        "42",
        "Wait.",
        "When the train comes, we will leave.",
        "I saw a very large dog.",
    ]
    parts = TAG.split(SRT)
    parts[::2] = map(str.upper, parts[::2])
    assert result == "".join(parts)


def test_webvtt_keeps_its_names_notes_and_entities():
    result, read = shouted(VTT)
    assert read == ["Salt & pepper", "is 1 < 2?", "Yes."]
    assert result == re.sub("Salt|pepper|is(?= 1)|Yes", lambda word: word[0].upper(), VTT)


@pytest.mark.parametrize(
    "resaved",
    [SRT.replace("\n\n", "\n"), SRT.replace("\n", "\n\n"), re.sub(r"(?m)^\d\n", "", SRT)],
    ids=["no blank lines", "doubled lines", "no numbers"],
)
def test_careless_files_give_the_same_cues(resaved):
    assert shouted(resaved, ".vtt") == shouted(SRT, ".vtt")


def test_one_format_becomes_the_other():
    assert shouted(SRT, ".vtt")[0].startswith(
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.500\n<i>GOOD MORNING.</i>\n\n"
    )
    assert shouted(VTT, ".srt")[0].startswith("1\n00:00:01,000 --> 00:00:02,000\nSALT & PEPPER\n")


def test_a_long_pause_ends_a_sentence():
    content = "00:00:01,000 --> 00:00:02,000\nand so\n\n00:01:00,000 --> 00:01:02,000\nwe left"
    assert shouted(content)[1] == ["and so", "we left"]


@pytest.mark.parametrize(
    ("content", "cause"), [("Hello.", "no cues"), (SRT.replace("00:00:05,000", ""), "line 11")]
)
def test_what_cannot_be_read_is_named(content, cause):
    with pytest.raises(NmtError, match=cause):
        shouted(content)


def test_dealing_and_wrapping_lose_no_word():
    rng = random.Random(0)
    for _ in range(200):
        words = [
            "x" * rng.randint(1, 12) + rng.choice(["", ","]) for _ in range(rng.randint(4, 30))
        ]
        shares = deal_out(" ".join(words), [rng.randint(1, 60) for _ in range(rng.randint(1, 4))])
        assert all(shares) and " ".join(shares).split() == words
        lines = wrap(" ".join(words)).split("\n")
        assert " ".join(lines).split() == words and max(map(len, lines)) <= LINE_WIDTH
    assert deal_out("Nein.", [5, 5]) == ["Nein.", "Nein."]
    assert deal_out("火车来了，我们就走。", [20, 14]) == ["火车来了，", "我们就走。"]
    assert wrap("aaaa " * 9 + "b") == "aaaa aaaa aaaa aaaa aaaa\naaaa aaaa aaaa aaaa b"


def test_mangled_files_keep_their_cues_and_tags_or_are_refused():
    rng = random.Random(0)
    scraps = ["\n", "\n\n", "-", "<i>", "</i>", "...", "7", " ", "{\\an8}", "猫", "&amp;", ":"]
    for _ in range(300):
        content = rng.choice([SRT, VTT])
        for _ in range(4):
            at = rng.randrange(len(content))
            content = content[:at] + rng.choice(scraps) + content[at + rng.randint(0, 9) :]
        try:
            result, _ = shouted(content)
        except NmtError:
            continue
        before, after = (SubtitleFile(text.split("\n"), "film").cues for text in (content, result))
        assert [cue[:2] for cue in before] == [cue[:2] for cue in after]
        for old, new in zip(before, after, strict=True):
            assert TAG.findall(" ".join(old.lines)) == TAG.findall(" ".join(new.lines))


def test_the_command_translates_subtitles(transformer, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:02,000\n<i>{}</i>\n\n2\n00:00:02,000 --> 00:00:03,000\n{}\n"
    english, german = tmp_path / "en.SRT", tmp_path / "de.srt"
    english.write_text(cues.format("Tom opens", "the door."), "utf-16", newline="\r\n")
    assert (
        cli.run(["translate", "-m", str(transformer.folder), "-i", str(english), "-o", str(german)])
        == 0
    )
    assert german.read_text("utf-8") == cues.format("Tom macht", "die Tür auf.")

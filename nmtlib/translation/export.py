"""A plain CTranslate2 folder, for use without nmtlib."""

import tempfile
from pathlib import Path

from nmtlib.errors import NmtError
from nmtlib.translation.translator import Translator

_USAGE = '''"""Needs ctranslate2 and sentencepiece. Usage: python translate.py "A sentence." ..."""

import sys
import unicodedata
from pathlib import Path

import ctranslate2
import sentencepiece

folder = Path(__file__).parent
subwords = sentencepiece.SentencePieceProcessor(str(folder / "subwords.model"))
model = ctranslate2.Translator(str(folder), compute_type="int8")
texts = [unicodedata.normalize("NFC", text).replace("\\u2019", "'") for text in sys.argv[1:]]
for result in model.translate_batch(subwords.encode(texts, out_type=str), beam_size=4):
    print(subwords.decode(result.hypotheses[0]))
'''


def export(translator: Translator, folder: Path) -> None:
    config = translator.config
    if (config.model.architecture, config.tokenizer.kind) != ("transformer", "subwords"):
        raise NmtError("only a Transformer on subwords can be exported")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise NmtError(f"{folder} is not empty; name a new or empty folder")
    files = translator.ctranslate2_files() | {
        "subwords.model": translator.tokenizers.source.to_bytes(),
        "translate.py": _USAGE.encode(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:  # so a full disk leaves no part
        for name, content in files.items():
            (Path(scratch) / name).write_bytes(content)
        for name in files:
            (Path(scratch) / name).replace(folder / name)

"""Eole and JoeyNMT, each in an environment of its own, driven through its own command."""

import json
import re
import statistics
import subprocess
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from nmtlib import hardware

ENVIRONMENTS = Path(__file__).resolve().parent / ".environments"
LOG_STEPS = 20  # between two lines of a log; JoeyNMT's steps must be a multiple
PEER_PYTHON = "3.12"  # the newest that Eole's tokenizer has a build for; uv finds or fetches it


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@dataclass(frozen=True)
class Recipe:
    width: int = 192
    feed_forward: int = 384
    encoder_layers: int = 3
    decoder_layers: int = 2
    vocabulary_size: int = 4000
    batch_tokens: int = 1536
    learning_rate: float = 0.003
    warmup_share: float = 0.1
    weight_decay: float = 0.05
    dropout: float = 0.0
    spread: float = 0.05  # of normal first weights; 0 for Xavier's
    steps: int = 0  # in place of the minutes
    # Eole only: `mixed` keeps float32 weights, `pure` does not. Both need a bfloat16 processor.
    bfloat16: str = "mixed"
    positions: str = "SinusoidalInterleaved"  # Eole only; or `Rotary`, or `Relative`


class Peer(ABC):
    """It works in `folder`, which holds the files of `Task.write_for_peer`."""

    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]

    def __init__(self, folder: Path, recipe: Recipe) -> None:
        self.folder, self.recipe = folder, recipe
        self.python = ENVIRONMENTS / self.name / "bin" / "python"
        if not (installed := ENVIRONMENTS / self.name / "installed").exists():
            uv("venv", "--clear", "--no-project", "--python", PEER_PYTHON, installed.parent)
            uv("pip", "install", "--compile-bytecode", "--python", self.python, *self.packages)
            installed.touch()

    def run(self, *arguments: str) -> str:
        command = [str(self.python), *arguments]
        self.folder.mkdir(exist_ok=True)
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{self.name} failed:\n{done.stderr[-3000:]}")
        return done.stderr + done.stdout

    @abstractmethod
    def train(self, steps: int) -> tuple[float, float]:
        """Seconds a step and target tokens a second, by its own log, once warmed up."""

    @abstractmethod
    def translate(self, beam: int, batch_size: int = 64) -> tuple[list[str], float]:
        """Subwords for `dev.src`, and the seconds that its own log gives for the search."""


class Eole(Peer):
    name, packages = "eole", ("eole==0.6.4", "aiohttp")

    def train(self, steps: int) -> tuple[float, float]:
        recipe, quick = self.recipe, hardware.cpu_has_bfloat16()
        pieces = (self.folder / "vocabulary").read_text("utf-8").split("\n")[:-1]
        (self.folder / "counts").write_text("".join(f"{p}\t1\n" for p in pieces), "utf-8")
        positions = {"position_encoding_type": recipe.positions}
        config = {
            "seed": 1,
            "src_vocab": "counts",
            "share_vocab": True,
            "report_every": LOG_STEPS,
            "data": {"train": {"path_src": "train.src", "path_tgt": "train.tgt"}},
            "model": {
                "architecture": "transformer",
                "hidden_size": recipe.width,
                "transformer_ff": recipe.feed_forward,
                "heads": 4,
                **({"rope_config": {"rotary_theta": 1000}} if recipe.positions == "Rotary" else {}),
                "encoder": {"layers": recipe.encoder_layers},
                "decoder": {"layers": recipe.decoder_layers},
                "share_embeddings": True,
                "share_decoder_embeddings": True,
                "embeddings": {"word_vec_size": recipe.width, **positions}
                | ({"n_positions": 16} if recipe.positions == "Relative" else {}),
            },
            "training": {
                "model_path": "model",
                "train_steps": steps,
                "save_checkpoint_steps": steps,
                "keep_checkpoint": 1,
                "valid_steps": 10**9,
                "num_workers": 0,
                "bucket_size": 32768,
                "batch_type": "tokens",
                "batch_size": recipe.batch_tokens,
                "normalization": "tokens",
                "compute_dtype": "bf16" if quick else "fp32",
                "use_amp": recipe.bfloat16 == "mixed",
                "optim": "adamw",
                "adam_beta2": 0.98,
                "weight_decay": recipe.weight_decay,
                "learning_rate": recipe.learning_rate,
                "decay_method": "cosine",
                "warmup_steps": max(1, round(recipe.warmup_share * steps)),
                "max_grad_norm": 1,
                "param_init_method": "normal" if recipe.spread else "xavier_uniform",
                "param_init": recipe.spread,
                "label_smoothing": 0.1,
                "dropout": [recipe.dropout],
                "attention_dropout": [0.0],
                "log_attention_entropy": False,
            },
        }
        (self.folder / "eole.yaml").write_text(json.dumps(config))
        log = self.run("-m", "eole.bin.main", "train", "-config", "eole.yaml")
        rows = re.findall(r"bsz: +\d+/ *(\d+)/.*?/ *(\d+) tok/s", log)[1:]
        seconds = [int(batch) / int(speed) for batch, speed in rows]
        return statistics.median(seconds), sum(int(batch) for batch, _ in rows) / sum(seconds)

    def translate(self, beam: int, batch_size: int = 64) -> tuple[list[str], float]:
        config = {
            "model_path": "model",
            "src": "dev.src",
            "output": "dev.out",
            "beam_size": beam,
            "batch_size": batch_size,
            "max_length": 200,
            "max_length_ratio": 3,
            "compute_dtype": "fp32",
            "report_time": True,
        }
        (self.folder / "predict.yaml").write_text(json.dumps(config))
        log = self.run("-m", "eole.bin.main", "predict", "-config", "predict.yaml")
        seconds = sum(map(float, re.findall(r"(?:Step 0 time|including all) \(s\): ([\d.]+)", log)))
        return (self.folder / "dev.out").read_text("utf-8").split("\n")[:-1], seconds

    def ctranslate2_folder(self) -> Path:
        self.run("-m", "ctranslate2.converters.eole_ct2", "--model_path=model", "--output_dir=ct2")
        return self.folder / "ct2"


class JoeyNMT(Peer):
    name = "joeynmt"
    packages = ("joeynmt==2.3.0", "sentencepiece==0.2.0", "importlib_metadata", "setuptools")

    def train(self, steps: int) -> tuple[float, float]:
        recipe = self.recipe
        warmup = max(1, round(recipe.warmup_share * steps))
        layers = {"encoder": recipe.encoder_layers, "decoder": recipe.decoder_layers}
        first_weights = "normal" if recipe.spread else "xavier_uniform"
        stack = {
            "type": "transformer",
            "num_heads": 4,
            "embeddings": {"embedding_dim": recipe.width, "scale": True},
            "hidden_size": recipe.width,
            "ff_size": recipe.feed_forward,
            "dropout": recipe.dropout,
            "layer_norm": "pre",
        }
        self.config: dict[str, Any] = {
            "name": "benchmark",
            "model_dir": "model",
            "use_cuda": False,
            "data": {"train": "train", "dev": "few", "dataset_type": "plain"}
            | {
                side: {"lang": suffix, "level": "word", "voc_file": "vocabulary"}
                for side, suffix in (("src", "src"), ("trg", "tgt"))
            },
            "testing": {"eval_metrics": ["bleu"], "beam_alpha": 1.0},
            "training": {
                "overwrite": True,
                "epochs": 10**6,
                "updates": steps,
                "validation_freq": steps,
                "logging_freq": LOG_STEPS,
                "batch_type": "token",
                "batch_size": recipe.batch_tokens,
                "normalization": "tokens",
                "optimizer": "adamw",
                "adam_betas": [0.9, 0.98],
                "weight_decay": recipe.weight_decay,
                "learning_rate": recipe.learning_rate,
                "learning_rate_min": 0,
                "learning_rate_warmup": warmup,
                "scheduling": "warmupinversesquareroot",
                "label_smoothing": 0.1,
                "clip_grad_norm": 1.0,
            },
            "model": {
                "initializer": first_weights,
                "embed_initializer": first_weights,
                "init_weight": recipe.spread or 1,  # Xavier's ignores it, but 0 is refused
                "embed_init_weight": recipe.spread or 1,
                "tied_embeddings": True,
                "tied_softmax": True,
            }
            | {side: stack | {"num_layers": count} for side, count in layers.items()},
        }
        log = self._command("train", "--skip-test")
        speeds = [int(speed) for speed in re.findall(r"Tokens per Sec: +(\d+)", log)[1:]]
        stamps = re.findall(r"(\d\d):(\d\d):(\d\d),(\d+) .*Tokens per Sec", log)
        first, *_, last = (
            3600 * int(h) + 60 * int(m) + float(f"{s}.{ms}") for h, m, s, ms in stamps
        )
        return (last - first) % 86400 / (LOG_STEPS * len(speeds)), statistics.harmonic_mean(speeds)

    def translate(self, beam: int, batch_size: int = 64) -> tuple[list[str], float]:
        (self.folder / "dev.tgt").write_bytes((self.folder / "dev.src").read_bytes())  # unused
        self.config["data"] |= {"dev": None, "test": "dev"}
        self.config["testing"] |= {"beam_size": beam, "batch_size": batch_size}
        log = self._command("test", "--output-path", "out")
        seconds = float(re.findall(r"[Gg]eneration.*?([\d.]+)\[sec\]", log)[-1])
        return (self.folder / "out.test").read_text("utf-8").split("\n")[:-1], seconds

    def _command(self, mode: str, *options: str) -> str:
        (self.folder / "joeynmt.yaml").write_text(json.dumps(self.config))
        return self.run("-m", "joeynmt", mode, "joeynmt.yaml", *options)


PEERS = {peer.name: peer for peer in (Eole, JoeyNMT)}

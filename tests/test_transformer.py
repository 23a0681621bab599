import subprocess
import sys

import numpy as np
import pytest

from helpers import TRANSFORMER, random_model, softmax, tiny_config
from nmtlib import NmtError, cli, load, train
from nmtlib.backend import to_numpy
from nmtlib.config import TokenizerConfig
from nmtlib.evaluation import evaluate
from nmtlib.numerics import position_table
from nmtlib.tokenization import EOS, fit_tokenizers
from nmtlib.training.batches import Batches
from nmtlib.training.first_weights import neighbour_vectors
from nmtlib.training.loss import Objective
from nmtlib.training.packing import pack, row_widths
from nmtlib.translation.folder import ModelFolder


def test_it_is_the_equations():
    model = random_model(TRANSFORMER | {"model.encoder_layers": 1, "model.decoder_layers": 1})
    w = {name: to_numpy(value) for name, value in model.named_weights().items()}
    source, previous = np.array([5, 6, 7, 3], "int32"), np.array([2, 8, 9], "int32")
    table = w["source_embedding/embeddings"]

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True)) * w[f"{name}/gain"]

    def attention(q, k, v, name, mask=0):
        halves = (slice(8), slice(8, 16))
        heads = [softmax(q[:, h] @ k[:, h].T / 8**0.5 + mask) @ v[:, h] for h in halves]
        return np.hstack(heads) @ w[f"{name}/output_kernel"]

    def begin(tokens, name, mask=0):
        x = table[tokens] * 4 + position_table(16)[: len(tokens)]
        parts = np.hsplit(norm(x, name) @ w[f"{name}/query_key_value_kernel"], 3)
        return x + attention(*parts, name, mask)

    def end(x, side):
        name = f"{side}_0_feed_forward"
        hidden = np.maximum(norm(x, name) @ w[f"{name}/inner_kernel"], 0)
        return norm(x + hidden @ w[f"{name}/output_kernel"], f"{side}_norm")

    memory = end(begin(source, "encoder_0_self_attention"), "encoder")
    x = begin(previous, "decoder_0_self_attention", np.triu(np.full((3, 3), -np.inf), 1))
    name = "decoder_0_cross_attention"
    keys, values = np.hsplit(memory @ w[f"{name}/key_value_kernel"], 2)
    x += attention(norm(x, name) @ w[f"{name}/query_kernel"], keys, values, name)
    logits = to_numpy(model(source[None], previous[None]))[0][0]
    np.testing.assert_allclose(logits, end(x, "decoder") @ table.T, atol=1e-4)


def test_packed_sentences_never_see_each_other():
    model = random_model(TRANSFORMER)
    source = np.array([[5, 6, 3, 7, 8, 9, 3, 0]], "int32")
    previous = np.array([[2, 10, 11, 2, 12, 2, 0]], "int32")
    logits, weights = to_numpy(model(source, previous))
    assert not weights[0, :3, 3:].any()
    assert not weights[0, 3:5, [0, 1, 2, 7]].any()
    for read, written in ((slice(3), slice(3)), (slice(3, 7), slice(3, 5))):
        alone = to_numpy(model(source[:, read], previous[:, written]))[0]
        np.testing.assert_allclose(logits[:, written], alone, atol=1e-4)


def test_packing_keeps_every_pair_and_the_loss(small_corpus):
    pairs = small_corpus.pairs[:99]
    tokenizers = fit_tokenizers(pairs, TokenizerConfig(kind="words"))
    objective = Objective(random_model(TRANSFORMER, max(map(len, tokenizers))))
    packed = list(Batches(pairs, tokenizers, batch_tokens=300).epoch(0))
    plain = list(Batches(pairs, tokenizers, 99).epoch(0))
    assert len({(batch["source"].shape, batch["labels"].shape) for batch in packed}) == 1
    assert sum((batch["labels"] == EOS).sum() for batch in packed) == 99
    for name in ("loss", "tokens"):
        one, other = (sum(float(objective(b)[name]) for b in way) for way in (packed, plain))
        assert one == pytest.approx(other, rel=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_rows_are_full_but_never_too_full(seed):
    rng = np.random.default_rng(seed)
    count = [1, 2, 30, 5000, 5000, 5000][seed]
    base = rng.gamma(4, 2 + 2 * seed, (count, 1)) * [1, rng.uniform(0.5, 2)]
    lengths = 2 + (base * rng.uniform(0.8, 1.2, (count, 2))).astype(int)
    widths = row_widths(lengths)
    row_of = pack(lengths, widths, rng)
    used = np.stack([np.bincount(row_of, side) for side in lengths.T], axis=1)
    assert ((used > 0) & (used <= widths)).all()
    assert count < 5000 or (used / widths).mean() > 0.9


def test_it_learns_and_int8_costs_next_to_nothing(transformer, starter):
    exact, quick = (evaluate(load(transformer.folder, e), starter) for e in ("float32", None))
    assert exact.scores["bleu"] > 80
    assert quick.scores["bleu"] == pytest.approx(exact.scores["bleu"], abs=1)


@pytest.mark.parametrize("beam", [1, 4])
def test_both_engines_give_the_same_translations(transformer, starter, beam):
    texts = [pair.source for pair in starter.pairs[::300]] + ["Tom has a zebra in Łódź.", "Hi"]
    keras, ctranslate2 = (
        load(transformer.folder, engine).translate_in_detail(texts, beam)
        for engine in ("keras", "float32")
    )
    assert [result.text for result in keras] == [result.text for result in ctranslate2]
    np.testing.assert_allclose([r.score for r in keras], [r.score for r in ctranslate2], atol=2e-3)


def test_the_engines_agree_on_every_option_and_at_the_limit(tmp_path, small_corpus):
    settings = {"model.pre_norm": False, "model.tie_embeddings": False, "tokenizer.kind": "words"}
    train(small_corpus, tiny_config(TRANSFORMER | settings | {"training.steps": 1}), tmp_path)
    folder, rng = ModelFolder(tmp_path), np.random.default_rng(0)
    weights = {n: rng.normal(0, 1, w.shape).astype("float32") for n, w in folder.weights().items()}
    weights["softmax/embeddings"][EOS] = 0  # never the likeliest, so no translation ends
    folder.write_weights(weights)
    texts = [pair.source for pair in small_corpus.pairs[:5]]
    keras, ctranslate2 = (
        load(tmp_path, engine).translate_in_detail(texts, 1) for engine in ("keras", "float32")
    )
    assert [(r.text, r.truncated) for r in keras] == [(r.text, True) for r in ctranslate2]
    assert all(result.truncated for result in ctranslate2)


def test_translating_does_not_import_keras(transformer):
    code = "import nmtlib, sys; print(nmtlib.load(sys.argv[1]).translate(['Tom opens the door.']))"
    code += "; print({'keras', 'tensorflow', 'jax', 'torch'} & set(sys.modules))"
    printed = subprocess.check_output([sys.executable, "-c", code, transformer.folder], text=True)
    assert printed == f"{transformer.translator.translate(['Tom opens the door.'])}\nset()\n"


def test_an_export_works_without_nmtlib(transformer, trained, tmp_path):
    def export(model):
        return cli.run(["export", "-m", str(model.folder), "-o", str(tmp_path / "plain")])

    assert (export(trained), export(transformer), export(transformer)) == (2, 0, 2)
    script, texts = tmp_path / "plain" / "translate.py", ["Tom opens the door.", "We need the key."]
    assert "import nmtlib" not in script.read_text()
    printed = subprocess.check_output([sys.executable, "-X", "utf8", script, *texts])
    assert printed.decode().splitlines() == transformer.translator.translate(texts)


def test_attention_is_shown(transformer):
    alignment = transformer.translator.attend("Tom opens the door.")
    assert alignment.source == ["Tom", "opens", "the", "door", ".", "</s>"]
    np.testing.assert_allclose(alignment.weights.sum(axis=1), 1, atol=1e-4)


def test_the_heads_of_the_last_layer_make_up_what_is_shown(transformer):
    def weights(**choice):
        return transformer.translator.attend("Tom opens the door.", **choice).weights

    one, other = weights(layer=2, head=1), weights(layer=2, head=2)
    np.testing.assert_allclose(weights(), (one + other) / 2, atol=1e-6)
    assert not np.allclose(one, other) and not np.allclose(one, weights(layer=1, head=1))


def test_alternatives_agree_between_engines_and_with_their_probabilities(transformer):
    text = "Tom opens the door."
    keras, ctranslate2 = (
        load(transformer.folder, engine).alternatives([text], 3)[0]
        for engine in ("keras", "float32")
    )
    assert [option.text for option in keras] == [option.text for option in ctranslate2]
    np.testing.assert_allclose([o.score for o in keras], [o.score for o in ctranslate2], atol=2e-3)
    assert len(keras) == 3 and keras[0].score > keras[1].score > keras[2].score
    choices = transformer.translator.attend(text, words=False).choices
    mean = np.mean([np.log(choice.probability) for choice in choices])
    assert mean == pytest.approx(keras[0].score, abs=1e-4)


def test_mistakes_are_named(trained):
    with pytest.raises(NmtError, match="engines are keras"):
        load(trained.folder, "int8")
    with pytest.raises(NmtError, match="multiple of 3 heads"):
        tiny_config(TRANSFORMER | {"model.heads": 3})
    with pytest.raises(NmtError, match=r"model\.cell for a Transformer; try --preset"):
        tiny_config(TRANSFORMER | {"model.cell": "gru"})
    with pytest.raises(NmtError, match="batch_tokens is for a Transformer"):
        tiny_config({"training.batch_tokens": 100})


@pytest.mark.parametrize("width", [8, 64])
def test_tokens_with_the_same_neighbours_start_alike(width):
    rng = np.random.default_rng(0)
    kinds = np.arange(4, 19).reshape(3, 5)  # a sentence has one token of each kind, in order
    tokens = np.stack([rng.choice(kind, 2000) for kind in kinds], axis=1).ravel()
    vectors = neighbour_vectors(tokens, 20, width, rng)
    assert vectors.shape == (20, width) and np.isfinite(vectors).all()
    likeness = vectors[4:19] @ vectors[4:19].T / width
    same_kind = np.kron(np.eye(3), np.ones((5, 5))).astype(bool)
    assert likeness[same_kind].min() > 0.8 and likeness[~same_kind].max() < 0.1

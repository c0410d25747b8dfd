"""The forward pass and the optimiser, against transformers and torch."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from mlcore.bert.arithmetic import Dropout
from mlcore.bert.model import BertModel
from mlcore.bert.network import load_encoder
from mlcore.bert.tuning import Optimiser
from mlcore.bert.windows import Reader
from tests.mlcore.bert.tiny import REASONING, build_encoder, texts, whole

EXAMPLES = [whole(text) for text in ["лёд тает , значит утром", "снег", "река течёт", "ветер дует", "лёд " * 30]]


def hidden_states(reference, window):
    return reference(torch.tensor(window.ids[None]).long(), output_hidden_states=True).hidden_states


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
@pytest.mark.parametrize(("bf16", "tolerance"), [("0", 1e-4), ("1", 0.05)])
@torch.no_grad()
def test_layers_and_log_odds_agree_with_transformers(tmp_path, monkeypatch, family, bf16, tolerance):
    monkeypatch.setenv("KLAUZA_BF16", bf16)
    reference = build_encoder(tmp_path / "encoder", family)
    settings = {"recipe": "paper", "epochs": 1, "learning_rate": 0.01, "tuned_share": 0.6}
    model = BertModel(REASONING, {"encoder": str(tmp_path / "encoder")} | settings)
    with torch.enable_grad():
        model.fit(texts(40))

    def expected():
        return np.stack([torch.cat(hidden_states(reference, w)[1:])[:, 0] for w in model.windows(EXAMPLES)], axis=1)

    tuned, untuned = model.layer_vectors(EXAMPLES)
    assert np.abs(untuned - expected()).max() < tolerance
    reference.load_state_dict(model.weights, strict=False)
    assert np.abs(tuned - expected()).max() < tolerance
    assert (tuned[0] == untuned[0]).all() and np.abs(tuned[1] - untuned[1]).max() > 0.1
    logits = torch.tensor(expected()[-1]) @ model.weights["head.weight"].T + model.weights["head.bias"]
    assert np.abs(model.score(EXAMPLES) - logits.softmax(1).numpy()).max() < 0.005


def test_training_steps_agree_with_transformers_under_adamw(tmp_path, monkeypatch):
    monkeypatch.setenv("KLAUZA_BF16", "0")
    reference = build_encoder(tmp_path / "encoder")
    encoder = load_encoder(str(tmp_path / "encoder"))
    pack, direction = encoder.reader.windows(EXAMPLES, 32, 0), torch.randn(32)
    layers = [{name: weight.clone() for name, weight in layer.items()} for layer in encoder.pretrained]
    named = {f"layer.{n}.{name}": weight for n, layer in enumerate(layers) for name, weight in layer.items()}
    ours = Optimiser(named, named, decay=0.5)
    theirs = {name: weight for name, weight in reference.encoder.named_parameters() if "key.bias" not in name}
    groups = [{"params": [weight], "weight_decay": 0.5 * (weight.ndim > 1)} for weight in theirs.values()]
    optimiser = torch.optim.AdamW(groups, lr=0.01)
    none_dropped = Dropout(0, torch.float32, torch.Generator())
    for _ in range(3):
        x = encoder.embed(pack)
        for layer in layers[:-1]:
            x = encoder.run(layer, x, pack, none_dropped)
        (encoder.run_first(layers[-1], x, pack, none_dropped) @ direction).sum().backward()
        optimiser.zero_grad()
        sum(hidden_states(reference, window)[-1][0, 0] @ direction for window in pack).backward()
        assert all(torch.allclose(named[name].grad, weight.grad, atol=2e-3) for name, weight in theirs.items())
        ours.step(0.01)
        torch.nn.utils.clip_grad_norm_(theirs.values(), 1)
        optimiser.step()
    assert all(torch.allclose(named[name], weight, atol=2e-4) for name, weight in theirs.items())


def test_dropout_keeps_the_mean_and_changes_its_mask():
    dropout = Dropout(0.1, torch.float32, torch.Generator().manual_seed(0))
    first, second = dropout(torch.ones(300, 300)), dropout(torch.ones(300, 300))
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.003)


def test_an_encoder_in_the_old_layout_reads_the_same(tiny, tmp_path):
    """pytorch_model.bin with gamma and beta, and vocab.txt in place of tokenizer.json."""
    new = load_encoder(tiny)
    weights = load_file(f"{tiny}/model.safetensors")
    renamed = {f"bert.{name}".replace("Norm.weight", "Norm.gamma"): weight for name, weight in weights.items()}
    torch.save({n.replace("Norm.bias", "Norm.beta"): w for n, w in renamed.items()}, tmp_path / "pytorch_model.bin")
    vocabulary = new.reader.tokenizer.get_vocab()
    (tmp_path / "vocab.txt").write_text("\n".join(sorted(vocabulary, key=vocabulary.get)), encoding="utf-8")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": False}))
    with open(f"{tiny}/config.json") as config:  # noqa: PTH123
        (tmp_path / "config.json").write_text(config.read())
    old = load_encoder(str(tmp_path))
    examples = [whole("Снег идёт, лёд тает.")]
    packs = [reader.windows(examples, 32, 0) for reader in (Reader(tmp_path), new.reader)]
    assert packs[0][0].ids.tolist() == packs[1][0].ids.tolist()
    assert torch.equal(*(each.run(each.layer(0), each.embed(packs[0]), packs[0]) for each in (old, new)))

"""Tiny random encoders, and a task that they can learn."""

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from mlcore.corpus import Dataset, Document, Example, Scheme

WORDS = ["лёд", "тает", "снег", "идёт", "река", "течёт", "ветер", "дует", "утром", "вечером"]
MARKERS = ["значит", "если"]
REASONING = Scheme(("reasoning", "no-reasoning"), multi=False, unit="text")


def build_encoder(folder, family="bert"):
    """Saves an encoder of three layers and 32 positions in `folder`, and returns it as transformers runs it."""
    import transformers

    torch.manual_seed(0)
    vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", ".", ",", *WORDS, *MARKERS]
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=4,
        intermediate_size=64,
        max_position_embeddings=32 if family == "bert" else 34,
        pad_token_id=1,
        initializer_range=0.1,
    )
    model = transformers.AutoModel.from_config(config).eval()
    for weight in model.parameters():
        if weight.ndim == 1:  # biases start at zero, which would hide a mistake with them
            weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordPiece({word: n for n, word in enumerate(vocabulary)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.add_special_tokens(vocabulary[:5])
    tokenizer.save(str(folder / "tokenizer.json"))
    return model


def whole(text):
    return Example(Document(text, [((0, len(text)),)]), 0)


def texts(count, seed=0):
    """Every other text reasons, which shows in the word «значит»."""
    random = np.random.default_rng(seed)
    reasons = np.arange(count) % 2 == 0
    examples = [
        whole(" ".join(random.permutation([*random.choice(WORDS, random.integers(3, 8)), *["значит"] * int(yes)])))
        for yes in reasons
    ]
    return Dataset(examples, np.stack([reasons, ~reasons], axis=1).astype(float), np.arange(count) // 4)

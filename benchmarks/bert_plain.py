"""The paper's recipe and the scoring of a pool, as one would write them with transformers alone."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from sklearn.metrics import f1_score

from benchmarks.bert_speed import Validated
from mlcore.bert.recipes import PAPER

FROZEN = 8

Labelled = tuple[list[str], list[int]]


def prepare(folder: Path, *sides: Labelled, seed: int = 0) -> tuple[Any, ...]:
    """The model with its lower layers frozen, the function that pads a batch, and each side's rows."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=2)
    for part in (model.bert.embeddings, *model.bert.encoder.layer[:FROZEN]):
        part.requires_grad_(False)
    rows = [
        [
            dict(tokenizer(text, truncation=True, max_length=PAPER.window), labels=label)
            for text, label in zip(*side, strict=True)
        ]
        for side in sides
    ]
    return model, transformers.DataCollatorWithPadding(tokenizer), *rows


def plain_loop(folder: Path, training: Labelled, validation: Labelled, seed: int) -> Validated:
    """In fp32, each batch padded to its longest text."""
    model, pad, rows, held = prepare(folder, training, validation, seed=seed)
    batches = torch.utils.data.DataLoader(rows, PAPER.batch, shuffle=True, collate_fn=pad)
    tuned = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(tuned, PAPER.learning_rate, weight_decay=PAPER.weight_decay)
    steps = PAPER.epochs * len(batches)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, int(PAPER.warm_up * steps), steps)
    epochs = []
    for _ in range(PAPER.epochs):
        model.train()
        for batch in batches:
            model(**batch).loss.backward()
            torch.nn.utils.clip_grad_norm_(tuned, 1)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        model.eval()
        with torch.no_grad():
            checked = torch.utils.data.DataLoader(held, PAPER.batch, collate_fn=pad)
            logits = torch.cat([model(**batch).logits for batch in checked])
        loss = float(torch.nn.functional.cross_entropy(logits, torch.tensor(validation[1])))
        epochs.append(Validated(loss, f1_score(validation[1], logits.argmax(1), average="macro")))
    return min(epochs)


def trainer(folder: Path, training: Labelled, validation: Labelled, seed: int) -> Validated:
    """With bf16 and grouping by length, and no checkpoints."""
    model, pad, rows, held = prepare(folder, training, validation, seed=seed)
    with TemporaryDirectory() as output:
        arguments = transformers.TrainingArguments(
            output,
            num_train_epochs=PAPER.epochs,
            learning_rate=PAPER.learning_rate,
            warmup_steps=PAPER.warm_up,
            weight_decay=PAPER.weight_decay,
            per_device_train_batch_size=PAPER.batch,
            eval_strategy="epoch",
            save_strategy="no",
            train_sampling_strategy="group_by_length",
            bf16=True,
            use_cpu=True,
            disable_tqdm=True,
        )
        run = transformers.Trainer(model, arguments, data_collator=pad, train_dataset=rows, eval_dataset=held)
        run.remove_callback(transformers.PrinterCallback)
        run.train()
    return Validated(min(entry["eval_loss"] for entry in run.state.log_history if "eval_loss" in entry))


@torch.no_grad()
def pipeline(folder: Path, weights: dict[str, torch.Tensor], texts: list[str]) -> np.ndarray:
    """Probabilities of a model that the default recipe tuned, in fp32 and in padded batches."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, add_pooling_layer=False).eval()
    model.load_state_dict(weights, strict=False)
    frozen = min(int(name.split(".")[2]) for name in weights if name.startswith("encoder"))

    def logits() -> Iterator[torch.Tensor]:
        for start in range(0, len(texts), PAPER.batch):
            batch = tokenizer(
                texts[start : start + PAPER.batch], padding=True, return_special_tokens_mask=True, return_tensors="pt"
            )
            own = 1 - batch.pop("special_tokens_mask")[..., None]
            states = model(**batch, output_hidden_states=True).hidden_states
            features = torch.cat([states[-1][:, 0], *((states[n] * own).sum(1) / own.sum(1) for n in (frozen, -2))], 1)
            yield ((features - weights["head.centre"]) * weights["head.scale"]) @ weights["head.weight"].T

    return (torch.cat(list(logits())) + weights["head.bias"]).softmax(1).numpy()

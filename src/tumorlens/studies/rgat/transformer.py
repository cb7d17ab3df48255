"""Fine-tune a pretrained transformer as the paper does. It needs the `transformers` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tumorlens.methods.batches import Batches
from tumorlens.methods.rgat.plan import TextPlan
from tumorlens.methods.training import annealed, run_training

LENGTH, BATCH, LEARNING_RATE = 200, 8, 5e-5


class UnavailableError(Exception):
    """The model cannot be loaded here. The study goes on, and its report says why."""


class _Classifier(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Sequence[Tensor]) -> Tensor:
        return self.model(input_ids=batch[0], attention_mask=batch[1]).logits


class _FineTuning(TextPlan):
    """The defaults of Hugging Face's Trainer: AdamW, a rate that falls to zero, and clipped gradients."""

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(self.parameters(), self.learning_rate, weight_decay=0.0, fused=True)
        return annealed(optimizer, self.trainer)

    def on_before_optimizer_step(self, optimizer: Any) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)


def classify(
    name: str, train: list[str], codes: np.ndarray, test: list[str], epochs: int, seed: int
) -> np.ndarray:
    """The test part's class numbers. `name` is a folder, or a hub model, which is then downloaded."""
    try:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
    except ImportError as error:
        raise UnavailableError("the extra is missing: pip install 'tumorlens[transformers]'") from error
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            model = AutoModelForSequenceClassification.from_pretrained(
                name, num_labels=int(codes.max()) + 1, ignore_mismatched_sizes=True, trust_remote_code=False,
                dtype=torch.float32,
            )  # fmt: skip
    except (OSError, ValueError) as error:
        raise UnavailableError(f"it could not be loaded ({str(error).splitlines()[0]})") from error

    def encode(texts: list[str]) -> tuple[Tensor, Tensor]:
        tokens = tokenizer(texts, truncation=True, max_length=LENGTH, padding=True, return_tensors="pt")
        return tokens["input_ids"], tokens["attention_mask"]

    network = _Classifier(model).train()
    batches = Batches(*encode(train), torch.tensor(codes), size=BATCH, shuffle=True)
    run_training(
        _FineTuning(network, tuple, LEARNING_RATE, 0.0), batches, max_epochs=epochs, seed=seed, name=name
    )
    with torch.inference_mode():
        return torch.cat([network(batch).argmax(1) for batch in Batches(*encode(test), size=BATCH)]).numpy()

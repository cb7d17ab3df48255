"""The paper's eight convolutional and recurrent baselines, as one configurable network."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tumorlens.evaluation.splits import hold_out
from tumorlens.methods.rgat.plan import TextPlan, train
from tumorlens.studies.rgat.settings import Architecture

VOCABULARY, LENGTH, WIDTH, BATCH = 20_000, 200, 128, 32
PADDING, UNKNOWN = 0, 1


class Design(NamedTuple):
    convolution: bool = False
    cell: type[nn.RNN | nn.LSTM | nn.GRU] | None = None
    both_ways: bool = False
    layers: int = 1


DESIGNS: dict[Architecture, Design] = {
    "cnn": Design(convolution=True),
    "rnn": Design(cell=nn.RNN),
    "lstm": Design(cell=nn.LSTM),
    "gru": Design(cell=nn.GRU),
    "bilstm": Design(cell=nn.LSTM, both_ways=True),
    "stacked_lstm": Design(cell=nn.LSTM, layers=2),
    "stacked_bilstm": Design(cell=nn.LSTM, both_ways=True, layers=2),
    "cnn_bilstm": Design(convolution=True, cell=nn.LSTM, both_ways=True),
}


class SequenceNetwork(nn.Module):
    """Embedding, a convolution or recurrent layers or both, the maximum over words, and a dense layer."""

    def __init__(self, design: Design, n_words: int, n_classes: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(n_words, WIDTH, padding_idx=PADDING)
        self.embed.weight.data *= 0.05  # Keras's scale
        self.convolve = nn.Conv1d(WIDTH, WIDTH, 5, padding="same") if design.convolution else None
        self.recur: nn.Module | None = None
        if design.cell:
            width = WIDTH // (1 + design.both_ways)
            self.recur = design.cell(
                WIDTH, width, design.layers, batch_first=True, bidirectional=design.both_ways
            )
        self.decode = nn.Sequential(nn.Dropout(0.3), nn.Linear(WIDTH, n_classes))

    def forward(self, words: Tensor) -> Tensor:
        words = words[:, : max(int((words != PADDING).sum(1).max()), 1)]
        states = self.embed(words)
        if self.convolve:
            states = self.convolve(states.mT).relu().mT
        if self.recur is not None:
            states = self.recur(states)[0]
        # No state is under -1, so padding never wins.
        return self.decode(states.masked_fill((words == PADDING)[..., None], -1).amax(1))


def classify(
    name: Architecture,
    train_words: Sequence[list[str]],
    codes: np.ndarray,
    groups: np.ndarray,
    test_words: Sequence[list[str]],
    epochs: int,
    seed: int,
) -> np.ndarray:
    """The test part's class numbers, from the best of `epochs` on a tenth of the training part."""
    commonest = Counter(chain.from_iterable(train_words)).most_common(VOCABULARY)
    numbers = {word: number for number, (word, _) in enumerate(commonest, UNKNOWN + 1)}

    def encode(texts: Sequence[list[str]]) -> Tensor:
        rows = [[numbers.get(word, UNKNOWN) for word in words[:LENGTH]] for words in texts]
        return torch.tensor([row + [PADDING] * (LENGTH - len(row)) for row in rows])

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = SequenceNetwork(DESIGNS[name], len(numbers) + 2, int(codes.max()) + 1)
    train(
        TextPlan(network, itemgetter(0), 1e-3, 0.0),
        [encode(train_words), torch.tensor(codes)],
        hold_out(codes, groups, 0.1, seed),
        batch_size=BATCH,
        max_epochs=epochs,
        patience=10,
        seed=seed,
        name=name,
    )
    with torch.inference_mode():
        return torch.cat([network(batch).argmax(1) for batch in encode(test_words).split(BATCH)]).numpy()

"""Times an epoch beside PyTorch's on the CPU: the same maths, batch size and threads.

Inputs are sparse, batches are cut before the clock starts, and the optimiser is the fused one.
"""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytorch_sequence
import torch
import torch.nn.functional as F
from common import NEW_USERS, Table, Word, at_least, run_parts, train
from torch import Tensor

EPOCHS = 4
# All three take turns, so that a slow spell of the machine does not fall on one alone.
ROUNDS = 3
THREADS = os.cpu_count() or 1


@dataclass
class Batch:
    """Entries in order of their row."""

    size: int
    rows: Tensor
    columns: Tensor
    values: Tensor

    def summed(self, table: Tensor, weights: Tensor) -> Tensor:
        starts = torch.searchsorted(self.rows, torch.arange(self.size))
        return F.embedding_bag(self.columns, table, starts, mode="sum", per_sample_weights=weights)

    def transposed(self, columns: int) -> tuple["Batch", Tensor]:
        """With where each of its entries came from."""
        order = torch.argsort(self.columns)
        return Batch(columns, self.columns[order], self.rows[order], self.values[order]), order


Step = Callable[[Batch, list[Tensor]], None]


def batches(log: Path, by_item: bool, size: int) -> tuple[list[Batch], int]:
    """Without the items that pocketrec learns nothing about."""
    table = np.loadtxt(log, delimiter=",", skiprows=1, dtype=np.int64)
    table = table[np.bincount(table[:, 1])[table[:, 1]] >= 3]
    users, items = (np.unique(table[:, k], return_inverse=True)[1] for k in (0, 1))
    rows, columns = (items, users) if by_item else (users, items)
    rows = np.random.default_rng(0).permutation(rows.max() + 1)[rows]
    values = table[:, -1].astype(np.float32)
    cut = []
    for first in range(0, rows.max() + 1, size):
        own = np.flatnonzero((rows >= first) & (rows < first + size))
        own = own[np.lexsort((columns[own], rows[own]))]
        parts = map(torch.from_numpy, (rows[own] - first, columns[own], values[own]))
        cut.append(Batch(int(rows[own].max() - first + 1), *parts))
    return cut, int(columns.max() + 1)


def cdae_forward(batch: Batch, weights: list[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """The input's weights, which are 0 where it is dropped, the hidden layer and the scores."""
    w, hidden_bias, item_bias = weights
    kept = (torch.rand(len(batch.rows)) > 0.3).float()
    lengths = torch.zeros(batch.size).index_add_(0, batch.rows, kept).clamp_(min=1)
    inputs = kept * lengths.rsqrt()[batch.rows]
    hidden = torch.tanh(batch.summed(w, inputs) + hidden_bias)
    return inputs, hidden, torch.addmm(item_bias, hidden, w.T)


def cdae_autograd(batch: Batch, weights: list[Tensor]) -> None:
    inputs, _, scores = cdae_forward(batch, weights)
    targets, counted = torch.zeros_like(scores), torch.ones_like(scores)
    targets[batch.rows, batch.columns] = 1
    counted[batch.rows, batch.columns] = (inputs == 0).float()
    F.binary_cross_entropy_with_logits(scores, targets, counted, reduction="sum").backward()


@torch.no_grad()
def cdae_by_hand(batch: Batch, weights: list[Tensor]) -> None:
    w, hidden_bias, item_bias = weights
    inputs, hidden, scores = cdae_forward(batch, weights)
    slopes = scores.sigmoid_()
    slopes[batch.rows, batch.columns] = (slopes[batch.rows, batch.columns] - 1) * (inputs == 0)
    back = (slopes @ w) * (1 - hidden * hidden)
    by_item, order = batch.transposed(len(w))
    w.grad = by_item.summed(back, inputs[order]).addmm_(slopes.T, hidden)
    hidden_bias.grad, item_bias.grad = back.sum(0), slopes.sum(0)


def autorec_autograd(batch: Batch, weights: list[Tensor]) -> None:
    v, hidden_bias, user_bias, w = weights
    hidden = torch.sigmoid(batch.summed(v, batch.values) + hidden_bias)
    predicted = torch.addmm(user_bias, hidden, w.T)[batch.rows, batch.columns]
    F.mse_loss(predicted, batch.values, reduction="sum").backward()


@torch.no_grad()
def autorec_by_hand(batch: Batch, weights: list[Tensor]) -> None:
    v, hidden_bias, user_bias, w = weights
    hidden = torch.sigmoid(batch.summed(v, batch.values) + hidden_bias)
    errors = torch.addmm(user_bias, hidden, w.T)[batch.rows, batch.columns] - batch.values
    back = batch.summed(w, errors) * hidden * (1 - hidden)
    by_user, order = batch.transposed(len(w))
    v.grad, w.grad = by_user.summed(back, by_user.values), by_user.summed(hidden, errors[order])
    hidden_bias.grad = back.sum(0)
    user_bias.grad = torch.zeros(len(w)).index_add_(0, batch.columns, errors)


def best_epoch(step: Step, cut: list[Batch], shapes: list[tuple[int, ...]]) -> float:
    weights = [(0.01 * torch.randn(shape)).requires_grad_() for shape in shapes]
    optimiser = torch.optim.AdamW(weights, lr=0.001, weight_decay=0.1, fused=True)
    best = float("inf")
    for _ in range(EPOCHS):
        start = time.perf_counter()
        for batch in cut:
            optimiser.zero_grad()
            step(batch, weights)
            optimiser.step()
        best = min(best, time.perf_counter() - start)
    return best


def papers(data: Path, work: Path) -> None:
    columns = ["Model", "Width", "pocketrec", "Autograd", "Times faster", "By hand", "Times faster"]
    table = Table(
        f"Milliseconds an epoch: PyTorch {torch.__version__}, {THREADS} threads", *columns
    )
    for kind, folder, width, size, steps in [
        ("cdae", NEW_USERS[0], 64, 128, (cdae_autograd, cdae_by_hand)),
        ("autorec-item", "ml-1m-ratings", 500, 256, (autorec_autograd, autorec_by_hand)),
    ]:
        log, by_item = data / folder / "train.csv", kind != "cdae"
        cut, count = batches(log, by_item, size)
        shapes: list[tuple[int, ...]] = [(count, width), (width,), (count,)]
        shapes += [(count, width)] * by_item
        flags: list[Word] = [
            "--model",
            kind,
            "--hidden",
            width,
            "--batch",
            size,
            "--epochs",
            EPOCHS,
        ]
        # PyTorch is given every rating, so none is hidden here either.
        flags += ["--corruption", 0] if by_item else []
        rounds = []
        for _ in range(ROUNDS):
            ours = train(log, work / kind, *flags, "--threads", THREADS).json()["epoch_seconds"]
            rounds.append([min(ours), *(best_epoch(step, cut, shapes) for step in steps)])
        own, autograd, by_hand = map(min, zip(*rounds, strict=True))
        against = [1000 * autograd, at_least(autograd / own, 2.5)]
        table.row(kind, width, 1000 * own, *against, 1000 * by_hand, at_least(by_hand / own, 1))


def sequence(data: Path, work: Path) -> None:
    title = f"Seconds an epoch: PyTorch {torch.__version__}, {THREADS} threads"
    table = Table(title, "Model", "pocketrec", "Autograd", "Times faster")
    log = data / "ml-1m-next" / "train.csv"
    cut = pytorch_sequence.windows(log)
    flags: list[Word] = [*pytorch_sequence.FLAGS, "--epochs", 1, "--threads", THREADS]
    rounds = []
    for _ in range(ROUNDS):
        ours = train(log, work / "sequence", *flags).json()["epoch_seconds"]
        rounds.append([min(ours), pytorch_sequence.epoch_seconds(cut)])
    own, autograd = map(min, zip(*rounds, strict=True))
    table.row("sequence", own, autograd, at_least(autograd / own, 3))


if __name__ == "__main__":
    torch.set_num_threads(THREADS)
    run_parts(__doc__, papers, sequence)

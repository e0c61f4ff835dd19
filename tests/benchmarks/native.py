"""Times the runtime on this machine, on one thread, and reads what its peers need of a model."""

import functools
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, read_rows

# Short batches are seldom interrupted, so their least times hold on a busy machine.
BATCH = 10


@functools.cache
def stopwatch() -> Path:
    manifest, target = Path(__file__).with_name("native") / "Cargo.toml", ROOT / "target/native"
    places: list[str | Path] = ["--manifest-path", manifest, "--target-dir", target]
    subprocess.run(["cargo", "build", "--quiet", "--release", *places], check=True)
    return target / "release/native"


def first_histories(log: Path, users: int) -> list[list[str]]:
    by_user = defaultdict(list)
    for user, item, *_ in read_rows(log)[1:]:
        by_user[user].append(item)
    return list(by_user.values())[:users]


def write_histories(path: Path, histories: Iterable[list[str]]) -> Path:
    """In the form that the stopwatch reads."""
    path.write_text("\n".join(map(",".join, histories)))
    return path


def our_microseconds(model: Path, histories: Path) -> list[float]:
    """What each batch takes, from unsorted rows to its top tens."""
    return list(
        json.loads(subprocess.check_output([stopwatch(), model, histories, "rows", str(BATCH)]))
    )


def their_microseconds(answer: Callable[[Any], object], inputs: Any) -> list[float]:
    """The same for a peer that answers a batch of its `inputs`: the least of ten rounds."""

    def once(batch: Any) -> float:
        start = time.perf_counter()
        answer(batch)
        return (time.perf_counter() - start) * 1e6

    batches = [inputs[at : at + BATCH] for at in range(0, len(inputs), BATCH)]
    return list(np.min([list(map(once, batches)) for _ in range(10)], axis=0))


def race(racers: dict[str, Callable[[], list[float]]], turns: int = 10) -> dict[str, float]:
    """Each racer's mean microseconds a query. They take turns, and a batch's least time counts."""
    times = np.array([[racer() for racer in racers.values()] for _ in range(turns)])
    return dict(zip(racers, (times.min(axis=0).mean(axis=1) / BATCH).tolist(), strict=True))


def item_ids(checkpoint: dict[str, Any]) -> list[str]:
    """The id of each row of a checkpoint's tensors."""
    text = checkpoint["items.ids"].tobytes()
    ends = np.cumsum(checkpoint["items.id_lengths"]).tolist()
    return [text[start:end].decode() for start, end in zip([0, *ends], ends, strict=False)]

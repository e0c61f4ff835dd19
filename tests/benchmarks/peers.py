"""Times a top 10 on a large catalogue beside faiss and usearch, on the same rows and one thread.

Each peer gets its narrowest search that finds as much of the exact top ten as our index does. The
peers are given the encoded query, and leave nothing out; our time includes both.
"""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import usearch.index
from common import Table, Word, at_least, run, run_parts, train, write_rows
from device import CDAE, LARGE, generated
from native import (
    first_histories,
    item_ids,
    our_microseconds,
    race,
    their_microseconds,
    write_histories,
)
from numpy.typing import NDArray
from safetensors.numpy import load_file

USERS = 200
WIDTHS = [1, 2, 3, 4, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024]

Floats = NDArray[np.float32]
# From how widely to search, to a function that finds the top ten rows of a batch of queries.
Peer = Callable[[int], Callable[[Floats], Any]]


def padded(vectors: Any) -> Floats:
    """The peers' vector code wants a multiple of eight numbers."""
    return np.pad(vectors, [(0, 0), (0, -vectors.shape[1] % 8)]).astype(np.float32)


def vectors(checkpoint: Path, histories: list[list[str]]) -> tuple[Floats, Floats]:
    """CDAE's rows and queries, with the bias as one more dimension."""
    tensors = load_file(checkpoint)
    row_of, rows = {item: row for row, item in enumerate(item_ids(tensors))}, tensors["items.rows"]
    sums = [
        rows[[row_of[item] for item in set(items)]].sum(axis=0) / len(set(items)) ** 0.5
        for items in histories
    ]
    queries = np.tanh(np.array(sums) + tensors["encoder.bias"])
    biased = np.c_[rows, tensors["items.bias"] - tensors["items.bias"].mean()]
    return padded(biased), padded(np.c_[queries, np.ones(len(queries))])


def faiss_peer(rows: Floats, kind: str, knob: str, kept: Path) -> Peer:
    if not kept.exists():
        built = faiss.index_factory(rows.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        built.train(rows)
        built.add(rows)
        faiss.write_index(built, str(kept))
    index = faiss.read_index(str(kept))

    def searching(width: int) -> Callable[[Floats], Any]:
        faiss.ParameterSpace().set_index_parameters(index, f"{knob}={width}")
        faiss.omp_set_num_threads(1)
        return lambda queries: index.search(queries, 10)[1]

    return searching


def usearch_peer(rows: Floats, kept: Path) -> Peer:
    index = usearch.index.Index(ndim=rows.shape[1], metric="ip", dtype="bf16")
    if not kept.exists():
        index.add(np.arange(len(rows)), rows)
        index.save(kept)
    index.load(kept)

    def searching(width: int) -> Callable[[Floats], Any]:
        index.expansion_search = width
        return lambda queries: index.search(queries, 10, threads=1).keys

    return searching


def peers(rows: Floats, model: Path) -> Iterator[tuple[str, Peer]]:
    """Their indexes take minutes to build, so they are kept beside the model."""
    lists = round(len(rows) ** 0.5)
    for kind, knob in [
        ("HNSW16,Flat", "efSearch"),
        (f"IVF{lists},SQ8", "nprobe"),
        (f"IVF{lists},PQ{rows.shape[1] // 2}x4fs,RFlat", "k_factor_rf=4,nprobe"),
    ]:
        kept = model.with_suffix(f".{kind}")
        yield f"faiss {faiss.__version__}, {kind}", faiss_peer(rows, kind, knob, kept)
    yield f"usearch {usearch.__version__}", usearch_peer(rows, model.with_suffix(".usearch"))


def overlap(found: Any, exact: Any) -> float:
    return float(np.mean([len(set(a) & set(b)) / 10 for a, b in zip(found, exact, strict=True)]))


def our_lists(model: Path, histories: Path, *flags: Word) -> list[list[str]]:
    words: list[Word] = ["--histories", histories, *flags, "--format", "csv"]
    output = run("pocketrec", "recommend", model, *words)
    by_user = defaultdict(list)
    for row in csv.DictReader(output.output.splitlines()):
        by_user[row["user"]].append(row["item"])
    return list(by_user.values())


def compare(folder: Path, work: Path, flags: list[Word]) -> None:
    model, checkpoint, asked = (work / f"peers-{folder.name}.{end}" for end in ["m", "ck", "csv"])
    if not checkpoint.exists():
        train(folder / "train.csv", model, *flags, "--index", "--checkpoint", checkpoint)
    histories = first_histories(folder / "train.csv", USERS)
    events = [(str(user), item) for user, items in enumerate(histories) for item in items]
    write_rows(asked, [("user", "item"), *events])
    wanted = overlap(our_lists(model, asked), our_lists(model, asked, "--full-scan"))

    rows, queries = vectors(checkpoint, histories)
    exact = [np.argpartition(-(rows @ query), 10)[:10] for query in queries]
    title = f"{len(rows):,} items, at an overlap of {wanted:.3f}"
    table = Table(title, "Peer", "Width", "Overlap", "µs", "pocketrec µs", "Times faster")
    ours = partial(our_microseconds, model, write_histories(work / "asked.txt", histories))
    for name, peer in peers(rows, model):
        enough = (width for width in WIDTHS if overlap(peer(width)(queries), exact) >= wanted)
        search = peer(width := next(enough, WIDTHS[-1]))
        times = race({"ours": ours, "peer": partial(their_microseconds, search, queries)}, turns=3)
        faster = at_least(times["peer"] / times["ours"], 2)
        table.row(
            name, width, overlap(search(queries), exact), times["peer"], times["ours"], faster
        )


def gowalla(data: Path, work: Path) -> None:
    compare(data / "gowalla", work, CDAE)


def large(_: Path, work: Path) -> None:
    compare(generated(work), work, LARGE)


if __name__ == "__main__":
    run_parts(__doc__, gowalla, large)

"""Times a top 10 on a large catalogue beside faiss and usearch, on the same rows and one thread.

Each peer gets its narrowest search that finds as much of the exact top ten as our index does. The
peers are given the encoded query, and leave nothing out; our time includes both.
"""

import csv
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np
import usearch.index
from common import Table, Word, at_least, read_rows, run, run_parts, train, write_rows
from device import CDAE, LARGE, generated
from numpy.typing import NDArray
from safetensors.numpy import load_file

USERS = 200
WIDTHS = [1, 2, 3, 4, 6, 8, 10, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024]

Floats = NDArray[np.float32]
Search = Callable[[Floats, int], Any]


def first_histories(log: Path) -> dict[str, list[str]]:
    by_user: dict[str, list[str]] = defaultdict(list)
    for user, item, *_ in read_rows(log)[1:]:
        if user in by_user or len(by_user) < USERS:
            by_user[user].append(item)
    return by_user


def vectors(checkpoint: Path, histories: dict[str, list[str]]) -> tuple[Floats, Floats]:
    """CDAE's rows and queries, with the bias as one more dimension."""
    tensors = load_file(checkpoint)
    text, ends = tensors["items.ids"].tobytes(), np.cumsum(tensors["items.id_lengths"]).tolist()
    ids = (text[start:end].decode() for start, end in zip([0, *ends], ends, strict=False))
    row_of, rows = {item: row for row, item in enumerate(ids)}, tensors["items.rows"]
    sums = [
        rows[[row_of[item] for item in set(items)]].sum(axis=0) / len(set(items)) ** 0.5
        for items in histories.values()
    ]
    queries = np.tanh(np.array(sums) + tensors["encoder.bias"])
    biased = np.c_[rows, tensors["items.bias"] - tensors["items.bias"].mean()]
    return biased.astype(np.float32), np.c_[queries, np.ones(len(queries))].astype(np.float32)


def peers(rows: Floats) -> Iterator[tuple[str, Search]]:
    """Each peer's search of a given width."""
    width, lists = rows.shape[1], round(4 * len(rows) ** 0.5)
    for kind, knob in [("HNSW32,SQ8", "efSearch"), (f"IVF{lists},SQ8", "nprobe")]:
        index = faiss.index_factory(width, kind, faiss.METRIC_INNER_PRODUCT)
        index.train(rows)
        index.add(rows)

        def search(queries: Floats, reach: int, index: Any = index, knob: str = knob) -> Any:
            faiss.ParameterSpace().set_index_parameter(index, knob, reach)
            faiss.omp_set_num_threads(1)
            return index.search(queries, 10)[1]

        yield f"faiss {faiss.__version__}, {kind}", search

    graph = usearch.index.Index(ndim=width, metric="ip", dtype="f16")
    graph.add(np.arange(len(rows)), rows)

    def search_graph(queries: Floats, reach: int) -> Any:
        graph.expansion_search = reach
        return graph.search(queries, 10, threads=1).keys

    yield f"usearch {usearch.__version__}, f16", search_graph


def overlap(found: Any, exact: Any) -> float:
    return float(np.mean([len(set(a) & set(b)) / 10 for a, b in zip(found, exact, strict=True)]))


def microseconds(search: Search, queries: Floats, reach: int) -> float:
    """The mean query of the best of twenty batches, which spares the peer Python's calls."""
    times = []
    for _ in range(20):
        start = time.perf_counter()
        search(queries, reach)
        times.append(time.perf_counter() - start)
    return min(times) * 1e6 / len(queries)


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
    histories = first_histories(folder / "train.csv")
    events = [(user, item) for user, items in histories.items() for item in items]
    write_rows(asked, [("user", "item"), *events])
    wanted = overlap(our_lists(model, asked), our_lists(model, asked, "--full-scan"))

    rows, queries = vectors(checkpoint, histories)
    exact = [np.argpartition(-(rows @ query), 10)[:10] for query in queries]
    title = f"{len(rows):,} items, at an overlap of {wanted:.3f}"
    table = Table(title, "Peer", "Width", "Overlap", "µs", "pocketrec µs", "Times faster")
    for name, search in peers(rows):
        enough = (reach for reach in WIDTHS if overlap(search(queries, reach), exact) >= wanted)
        reach = next(enough, WIDTHS[-1])
        peer, found = microseconds(search, queries, reach), overlap(search(queries, reach), exact)
        ours = float(run("stopwatch", model, asked, "--users", USERS).output.split()[1])
        table.row(name, reach, found, peer, ours, at_least(peer / ours, 2))


def gowalla(data: Path, work: Path) -> None:
    compare(data / "gowalla", work, CDAE)


def large(_: Path, work: Path) -> None:
    compare(generated(work), work, LARGE)


if __name__ == "__main__":
    run_parts(__doc__, gowalla, large)

"""Loads and trains on generated logs of 1, 10 and 100 million rows, and reads the files as found."""

from pathlib import Path

import numpy as np
from common import KB, MB, Table, Word, at_least, at_most, run_parts, train

ITEMS = 20_000
ROWS_A_USER = 50
CHUNK = 1_000_000

# Each log, with the flags that settle what is truly ambiguous in it.
AS_FOUND: dict[str, list[Word]] = {
    "ml-latest-small-ratings.csv": [],
    "ml-100k-u.data": [],
    "ml-100k.inter": [],
    "ml-1m-ratings-piece.dat": [],
    "ml-1m-pairs.parquet": [],
    "lastfm-user_artists.dat": [],
    "filmtrust-ratings.txt": [],
    "book-crossing-piece.csv": ["--encoding", "latin1", "--zero", "unrated"],
    "amazon-fashion.json": [],
    "amazon-magazines-piece.csv": ["--user-column", 2, "--item-column", 1],
    "groceries.csv": [],
    "online-retail.csv.gz": [],
}


# A row of zeros, and where the last digit of each of its numbers stands.
Shape = tuple[bytes, dict[str, int]]
SHAPES: dict[str, Shape] = {
    "short ids": (b"u0000000,i00000,0\n", {"user": 7, "item": 14, "stars": 16}),
    "long ids, ISO dates": (
        b"c0000000-7d1e-4b6a-9f3c-5a2e8d41b7c9,SKU-EU-2024-00000,0,2024-00-00T00:00:00Z\n",
        {"user": 7, "item": 53, "stars": 55, "month": 63, "day": 66, "hour": 69, "minute": 72},
    ),
}
RANGES = {"stars": (3, 6), "month": (1, 13), "day": (1, 29), "hour": (0, 24), "minute": (0, 60)}


def generate(path: Path, rows: int, shape: Shape) -> None:
    """`user,item,rating` and perhaps a time, in random order, with a long tail of items."""
    draw = np.random.default_rng(0)
    template, places = shape
    ranges = {"user": (0, rows // ROWS_A_USER), **RANGES}
    with path.open("wb") as file:
        file.write(b"user,item,rating,time\n" if "day" in places else b"user,item,rating\n")
        for _ in range(rows // CHUNK):
            lines = np.tile(np.frombuffer(template, np.uint8), (CHUNK, 1))
            for name, last in places.items():
                if name == "item":
                    numbers = (ITEMS * draw.random(CHUNK) ** 2).astype(np.uint32)
                else:
                    numbers = draw.integers(*ranges[name], CHUNK, np.uint32)
                for place in range(len(str(numbers.max()))):
                    lines[:, last - place] += (numbers // 10**place % 10).astype(np.uint8)
            lines.tofile(file)


def generated(_: Path, work: Path) -> None:
    columns = ["Million rows", "Seconds to load", "Million rows a second", "Seconds an epoch"]
    table = Table("Generated logs, --model cdae", "Rows", *columns, "Peak MB")
    for name, sizes in zip(SHAPES, [[1, 10, 100], [1, 10]], strict=True):
        for millions in sizes:
            log = work / "generated.csv"
            generate(log, millions * CHUNK, SHAPES[name])
            fit = train(log, work / "scaled", "--model", "cdae", "--epochs", 1)
            log.unlink()
            load, epoch = fit.json()["reading"]["seconds"], fit.json()["epoch_seconds"][0]
            peak = at_most(fit.peak_bytes // MB, 5 * KB // 2)
            table.row(name, millions, load, at_least(millions / load, 3), epoch, peak)


def found(data: Path, work: Path) -> None:
    keys = ["rows", "users_in_file", "items_in_file", "events"]
    table = Table("Files as found, --effort low", "File", *keys, "NDCG@10", "Popularity", "Flags")
    for name, flags in AS_FOUND.items():
        summary = train(data / "as-found" / name, work / "found", "--effort", "low", *flags).json()
        quality = [summary.get(key, "") for key in ["quantised", "baseline"]]
        counts = [summary["reading"][key] for key in keys]
        table.row(name, *counts, *quality, " ".join(map(str, flags)))


if __name__ == "__main__":
    run_parts(__doc__, generated, found)

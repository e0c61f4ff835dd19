"""Loads and trains on generated logs of 1, 10 and 100 million rows, and reads the files as found."""

from pathlib import Path

import numpy as np
from common import KB, MB, Table, Word, arguments, at_least, at_most, train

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


def generate(path: Path, rows: int) -> None:
    """`user,item,rating` in random order, with a long tail of items."""
    draw = np.random.default_rng(0)
    template = np.frombuffer(b"u0000000,i00000,0\n", np.uint8)
    with path.open("wb") as file:
        file.write(b"user,item,rating\n")
        for _ in range(rows // CHUNK):
            lines = np.tile(template, (CHUNK, 1))
            users = draw.integers(0, rows // ROWS_A_USER, CHUNK, np.uint32)
            items = (ITEMS * draw.random(CHUNK) ** 2).astype(np.uint32)
            stars = draw.integers(3, 6, CHUNK, np.uint32)
            for numbers, last, digits in [(users, 7, 7), (items, 14, 5), (stars, 16, 1)]:
                for place in range(digits):
                    lines[:, last - place] += (numbers // 10**place % 10).astype(np.uint8)
            lines.tofile(file)


def generated(_: Path, work: Path) -> None:
    columns = ["Million rows", "Seconds to load", "Million rows a second", "Seconds an epoch"]
    table = Table("Generated logs, --model cdae", *columns, "Peak MB")
    for millions in [1, 10, 100]:
        generate(work / "generated.csv", millions * CHUNK)
        fit = train(work / "generated.csv", work / "generated", "--model", "cdae", "--epochs", 1)
        (work / "generated.csv").unlink()
        load, epoch = fit.json()["reading"]["seconds"], fit.json()["epoch_seconds"][0]
        peak = at_most(fit.peak_bytes // MB, 4 * KB)
        table.row(millions, load, at_least(millions / load, 3), epoch, peak)


def found(data: Path, work: Path) -> None:
    keys = ["rows", "users_in_file", "items_in_file", "events"]
    table = Table("Files as found, --effort low", "File", *keys, "NDCG@10", "Popularity", "Flags")
    for name, flags in AS_FOUND.items():
        summary = train(data / "as-found" / name, work / "found", "--effort", "low", *flags).json()
        quality = [summary.get(key, "") for key in ["quantised", "baseline"]]
        counts = [summary["reading"][key] for key in keys]
        table.row(name, *counts, *quality, " ".join(map(str, flags)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in [generated, found]}
    args = arguments(__doc__, list(parts))
    for part in args.only:
        parts[part](args.data, args.work)

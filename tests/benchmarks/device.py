"""Counts what a query costs on each board. The counts are exact, so one run is enough."""

import itertools
import random
from pathlib import Path

from common import (
    KB,
    NEW_USERS,
    Table,
    Word,
    at_least,
    at_most,
    evaluate,
    on_board,
    run,
    run_parts,
    train,
    write_rows,
)

NO_BAR = float("inf")
EVENT = "event_instructions_mean"
M4 = "cortex-m4"
CDAE: list[Word] = ["--model", "cdae", "--hidden", 64, "--min-users", 1]
# The emulated M4 has 16 MB of flash, which holds 400,000 rows of 48 weights at 4 bits.
LARGE: list[Word] = ["--model", "cdae", "--hidden", 48, "--bits", 4, "--min-users", 1]
# Each board's bar for the plain model on MovieLens-1M, from event to list.
BOARDS = {
    M4: 45_000,
    "cortex-m0": 120_000,
    "cortex-m55": 18_000,
    "riscv32": NO_BAR,
    "aarch64": NO_BAR,
}


def model(folder: Path, work: Path, *flags: Word) -> Path:
    """Trains the model, unless `--work` already holds it."""
    path = work / "".join([folder.name, *map(str, flags)])
    if not path.exists():
        train(folder / "train.csv", path, *flags)
    return path


def boards(data: Path, work: Path) -> None:
    folder = data / NEW_USERS[0]
    indexed = model(folder, work, *CDAE, "--index")
    keys = ["event_instructions_max", "resolve_instructions_mean", "event_flash_bytes_mean"]
    keys += ["ram_bytes", "code_bytes"]
    table = Table("From an event to a top 10", "Board", EVENT, *keys, "mismatches")
    for board, bar in BOARDS.items():
        found = on_board(indexed, board, folder)
        mismatches = at_most(found["mismatches"], 0)
        table.row(board, at_most(found[EVENT], bar), *(found[key] for key in keys), mismatches)
    found = on_board(indexed, M4, folder, "--cycles", "--users", 20)
    cycles = Table("Cortex-M4, the first 20 histories", EVENT, "event_cycles_estimate")
    cycles.row(found[EVENT], found["event_cycles_estimate"])


def generated(work: Path) -> Path:
    """400,000 items in 400 regions. Nine in ten of a user's 20 items come from one region."""
    folder, draw = work / "generated", random.Random(1)
    folder.mkdir(exist_ok=True)
    falling = list(itertools.accumulate(1 / (rank + 20) for rank in range(1000)))
    rows = [("user", "item")]
    for user in range(80_000):
        # The first five make sure that every item is in the log.
        ranks = [user // 400 * 5 + k for k in range(5)]
        ranks += draw.choices(range(1000), cum_weights=falling, k=15)
        regions = [user % 400] * 18 + [draw.randrange(400), draw.randrange(400)]
        rows += [(str(user), str(1000 * a + b)) for a, b in zip(regions, ranks, strict=True)]
    write_rows(folder / "train.csv", rows)
    return folder


def index(data: Path, work: Path) -> None:
    columns = ["Data", "Model", "KB", "Metric", "Index", "No index"]
    table = Table("Cortex-M4, with and without an index", *columns, EVENT, "No index")
    ddfl: list[Word] = ["--model", "ddfl", "--min-users", 1]
    counts = {}
    cases: list[tuple[str, list[Word], str, float, int]] = [
        (NEW_USERS[0], CDAE, "ndcg@10", 0.339, 45_000),
        (NEW_USERS[0], ddfl, "ndcg@10", 0, 2_500_000),
        ("ml-1m-next", ["--flash", "256K"], "ndcg@10", 0, 110_000),
        ("ml-1m-next", ["--flash", "256K", "--max-exposure", 1], "ndcg@10", 0.186, 110_000),
        ("gowalla", CDAE, "recall@20", 0.174, 110_000),
    ]
    for name, flags, metric, least, most in cases:
        folder = data / name
        both = [model(folder, work, *flags, switch) for switch in ["--index", "--index=false"]]
        quality, exact = (evaluate(path, folder)[metric] for path in both)
        counts[name], unindexed = (on_board(path, M4, folder)[EVENT] for path in both)
        what = [name, " ".join(map(str, flags)), both[0].stat().st_size / KB, metric]
        table.row(*what, at_least(quality, least), exact, at_most(counts[name], most), unindexed)
    folder = generated(work)
    large = model(folder, work, *LARGE, "--index")
    count = at_most(on_board(large, M4, folder)[EVENT], 2 * counts["gowalla"])
    table.row("400,000 items", "", large.stat().st_size / KB, "", "", "", count, "")


def others(data: Path, work: Path) -> None:
    table = Table("Other models", "Data", "Model", "Board", EVENT, "ram_bytes")
    plain, ratings, pilot = data / NEW_USERS[0], data / "ml-1m-ratings", data / "beauty-pilot"
    no_log = work / "beauty-catalogue"
    run("pocketrec", "train", "--items", pilot / "items.csv", "--flash", "1M", "-o", no_log)
    for folder, name, path, board, bar in [
        (plain, "no index", model(plain, work, *CDAE, "--index=false"), "cortex-m55", 36_000),
        (ratings, "autorec-item", model(ratings, work, "--model", "autorec-item"), M4, 300_000),
        (pilot, "no log", no_log, M4, 90_000),
    ]:
        found = on_board(path, board, folder)
        table.row(folder.name, name, board, at_most(found[EVENT], bar), found["ram_bytes"])


def shaping(data: Path, work: Path) -> None:
    folder, catalogue = data / NEW_USERS[0], work / "series.csv"
    write_rows(catalogue, [("item", "series"), *((str(n), str(n // 4)) for n in range(4000))])
    path = work / "grouped"
    train(folder / "train.csv", path, *CDAE, "--index", "--items", catalogue, "--group-column", 2)
    plain = on_board(path, M4, folder)
    table = Table("Cortex-M4, shaping", "Flags", EVENT, "Share more", "More code")
    each = ["--novelty 0.5", "--most-per-group 1", "--boosts"]
    for flags in [*each, " ".join(each)]:
        found = on_board(path, M4, folder, *flags.split())
        more = at_most(found[EVENT] / plain[EVENT] - 1, 0.2)
        table.row(flags, found[EVENT], more, found["code_bytes"] - plain["code_bytes"])


def storage(data: Path, work: Path) -> None:
    keys = [EVENT, "instructions_max", "ram_bytes", "event_flash_bytes_mean"]
    keys += ["event_flash_reads_mean", "resolve_instructions_mean", "check_instructions"]
    keys += ["reopen_instructions", "mismatches"]
    table = Table("Cortex-M4, mapped and external flash", "Data", "Storage", *keys)
    for name in [NEW_USERS[0], "gowalla"]:
        for where, flags in [
            ("mapped", []),
            ("external", ["--external-flash"]),
            ("mapped, most in one slice", ["--slices", "--users", "30"]),
        ]:
            found = on_board(model(data / name, work, *CDAE, "--index"), M4, data / name, *flags)
            table.row(name, where, *(found[key] for key in keys))


if __name__ == "__main__":
    run_parts(__doc__, boards, index, others, shaping, storage)

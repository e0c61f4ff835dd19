"""Times the installed Python package beside the command and the Rust library.

Run it with a Python that has the package, pandas and polars. The two sides of a row take turns,
and each figure is the least of several runs.
"""

import functools
import resource
import subprocess
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pocketrec
import polars as pl
from common import Table, at_most, program, run, run_parts, train, write_rows

ROUNDS = 3
QUERY_ROUNDS = 5000
ROWS = 10_000_000


def clocks() -> tuple[float, float]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime


def side_by_side(*jobs: Callable[[], object]) -> list[tuple[float, float]]:
    """The least seconds, and the least CPU seconds, that each job takes."""
    costs = np.zeros((ROUNDS, len(jobs), 2))
    for turn in range(ROUNDS):
        for at, job in enumerate(jobs):
            before = clocks()
            job()
            costs[turn, at] = np.subtract(clocks(), before)
    return [(float(wall), float(cpu)) for wall, cpu in costs.min(axis=0)]


def ratios(ours: tuple[float, float], theirs: tuple[float, float], bar: float) -> list[object]:
    pairs = zip(ours, theirs, strict=True)
    return [cell for own, other in pairs for cell in [own, other, at_most(own / other, bar)]]


def columns(other: str) -> list[str]:
    return ["Seconds", other, "Ratio", "CPU seconds", other, "Ratio"]


def trained(data: Path, work: Path) -> tuple[Path, Path]:
    """A model, and a log with every user's history."""
    log, model = data / "ml-1m-new-users/train.csv", work / "python"
    if not model.exists():
        train(log, model, "--model", "cdae", "--hidden", 64, "--epochs", 2)
    return model, log


def batch(data: Path, work: Path) -> None:
    path, log = trained(data, work)
    words = [program("pocketrec"), "recommend", str(path), "--histories", str(log), "--format=csv"]
    table = Table("A list of ten for every user", "Histories", *columns("Command"))

    def package(given: Any) -> None:
        pocketrec.load(path).recommend(histories=given, quiet=True)

    def command() -> None:
        subprocess.check_call(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    for name, given in [("path", log), ("pandas", pd.read_csv(log)), ("polars", pl.read_csv(log))]:
        ours, theirs = side_by_side(functools.partial(package, given), command)
        table.row(name, *ratios(ours, theirs, 1.2))


def query(data: Path, work: Path) -> None:
    """Each side goes from ids to a list of ids and scores."""
    path, _ = trained(data, work)
    model = pocketrec.load(path)
    table = Table("One list of ten", "History", "Python µs", "Rust µs", "Difference")
    for length in [2, 20, 100]:
        history = model.ids[:length]
        ask = functools.partial(model.recommend, history)
        ours = min(timeit.repeat(ask, repeat=QUERY_ROUNDS, number=1)) * 1e6
        write_rows(work / "history.csv", [["user", "item"], *(["ann", item] for item in history)])
        timed = run("stopwatch", path, work / "history.csv", "--rounds", QUERY_ROUNDS)
        table.row(length, ours, float(timed.output), at_most(ours - float(timed.output), 20))


def frames(_: Path, work: Path) -> None:
    """Reads a log as the histories for one prediction. A frame's time includes its way to Arrow."""
    draw = np.random.default_rng(0)
    numbers = pl.DataFrame(
        {
            "user": draw.integers(1, ROWS // 50, ROWS),
            "item": 1 + (20_000 * draw.random(ROWS) ** 2).astype(int),
            "rating": draw.integers(4, 11, ROWS) / 2,
        }
    )
    moments = draw.integers(1_700_000_000, 1_730_000_000, ROWS) * 1000
    logs = {
        "Integer ids, rating": numbers,
        "Text ids, rating, time": numbers.with_columns(
            pl.format("u{}", "user").alias("user"),
            pl.format("i{}", "item").alias("item"),
            time=pl.Series(moments).cast(pl.Datetime("ms")),
        ),
    }

    table = Table(f"Taking in {ROWS:,} rows", "Columns", "Frame", *columns("CSV"))
    for name, log in logs.items():
        log.write_csv(csv := work / "frame.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        with warnings.catch_warnings(action="ignore"):
            model = pocketrec.train(log[:200_000], model="cdae", hidden=8, epochs=1, quiet=True)
        take_in = functools.partial(model.predict, pairs=log[:1], quiet=True)
        forms: list[Any] = [log.to_pandas(), log, csv]
        *ours, theirs = side_by_side(*(functools.partial(take_in, form) for form in forms))
        for kind, cost in zip(["pandas", "polars"], ours, strict=True):
            table.row(name, kind, *ratios(cost, theirs, 1))
        csv.unlink()


if __name__ == "__main__":
    run_parts(__doc__, batch, query, frames)

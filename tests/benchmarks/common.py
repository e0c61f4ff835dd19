"""What the benchmarks share: running the two programs, and printing figures beside their bars."""

import argparse
import csv
import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
KB = 1024
MB = 1024 * KB
NEW_USERS = ["ml-1m-new-users", "lastfm-new-users", "retail-new-users"]

Word = str | int | float | Path


def arguments(about: str | None, parts: Sequence[str] = ()) -> argparse.Namespace:
    """The data folder, a folder to work in, and which of `parts` to run."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/quality.md")
    parser.add_argument("--work", type=Path, help="keep the models in this folder")
    if parts:
        parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="these parts")
    found = parser.parse_args()
    found.work = found.work or Path(_temporary_folder().name)
    found.work.mkdir(parents=True, exist_ok=True)
    return found


def run_parts(about: str | None, *parts: Callable[[Path, Path], None]) -> None:
    """Calls each part that `--only` names with the data folder and the folder to work in."""
    by_name = {part.__name__: part for part in parts}
    args = arguments(about, list(by_name))
    for name in args.only:
        by_name[name](args.data, args.work)


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pocketrec-")


@functools.cache
def program(name: str) -> str:
    """Builds `pocketrec` or `harness`, unless the variable of that name in capitals has a path."""
    if given := os.environ.get(name.upper()):
        return given
    build = ["cargo", "build", "--quiet", "--release", "--workspace", "--bin", name]
    lines = subprocess.check_output([*build, "--message-format=json"], cwd=ROOT).splitlines()
    return str(next(filter(None, (json.loads(line).get("executable") for line in lines))))


@dataclass
class Run:
    """A finished command."""

    output: str
    seconds: float
    cpu_seconds: float
    peak_bytes: int

    def json(self) -> Any:
        return json.loads(self.output)


def run(name: str, *words: Word) -> Run:
    """Runs one of the two programs, and stops the benchmark if it fails."""
    command = [program(name), *map(str, words)]
    with tempfile.NamedTemporaryFile("r") as costs:
        meter = [sys.executable, "-S", str(Path(__file__).with_name("meter.py")), costs.name]
        child = subprocess.run([*meter, *command], capture_output=True, text=True, check=False)
        if child.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{child.stderr}")
        seconds, cpu_seconds, peak_bytes = costs.read().split()
        return Run(child.stdout, float(seconds), float(cpu_seconds), int(peak_bytes))


def train(log: Path, model: Path, *flags: Word) -> Run:
    """Its JSON is the closing summary."""
    return run("pocketrec", "train", log, "-o", model, *flags, "--format", "json")


def histories(folder: Path) -> Path:
    """A data set without new users has its training log as the histories."""
    return folder / ("history.csv" if (folder / "history.csv").exists() else "train.csv")


def evaluate(model: Path, folder: Path, *flags: Word) -> Any:
    """Scores a model on a data set's truth, within its candidates if it has them."""
    candidates = folder / "candidates.csv"
    within: list[Word] = ["--candidates", candidates] if candidates.exists() else []
    logs: list[Word] = ["--histories", histories(folder), "--truth", folder / "truth.csv"]
    return run("pocketrec", "evaluate", model, *logs, *within, *flags, "--format", "json").json()


def on_board(model: Path, board: str, folder: Path, *flags: Word) -> Any:
    """The harness's report on the first 100 histories."""
    where: list[Word] = ["--board", board, "--histories", histories(folder)]
    return run("harness", "run", model, *where, *flags, "--format", "json").json()


def read_rows(path: Path) -> list[list[str]]:
    """A plain CSV file, header first."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:#.4g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


class Table:
    """A Markdown table that prints each row as soon as it is known."""

    def __init__(self, title: str, *columns: str) -> None:
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells: object) -> None:
        print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def at_least(value: float, bar: float) -> str:
    """A figure, marked if it misses its bar."""
    return _cell(value) + ("" if value >= bar else f" (MISSES {bar:,})")


def at_most(value: float, bar: float) -> str:
    """A figure, marked if it misses its bar."""
    return _cell(value) + ("" if value <= bar else f" (MISSES {bar:,})")

"""Audits what files give away, and measures what smoothing and differential privacy cost."""

import statistics
from pathlib import Path
from typing import Any
from zlib import crc32

from common import (
    NEW_USERS,
    ROOT,
    Table,
    Word,
    at_least,
    at_most,
    evaluate,
    read_rows,
    run,
    run_parts,
    train,
    write_rows,
)
from plots import new_plot, save

BUDGET: list[Word] = ["--flash", "256K"]
LINKED = ["--model", "cdae", "--corruption", "0.5", "--links", "5000"]
ATTACKS = ["mean", "rare", "learned", "order", "id"]
COLUMNS = ["Data", "Flags", *ATTACKS, "Greatest AUC"]
EPSILONS = [2, 4, 8, 16, 32]
# The noise cannot be seeded, so each private figure is a mean of this many runs.
RUNS = 3


def audit(folder: Path, *flags: Word) -> dict[str, Any]:
    found = run("pocketrec", "audit", folder / "train.csv", *flags, "--format", "json").json()
    return {own["attack"]: own for own in found["attacks"]}


def cells(attacks: dict[str, Any], bar: float = 100) -> list[str]:
    """The percentage of members that each attack finds, with its interval, and the greatest AUC."""

    def found(own: Any) -> str:
        low, high = (100 * end for end in own["found_interval"])
        return f"{at_most(100 * own['found'], bar)} ({low:.0f} to {high:.0f})"

    each = [found(attacks[name]) if name in attacks else "" for name in ATTACKS]
    return [*each, f"{max(own['auc'] for own in attacks.values()):.3f}"]


def listed(folder: Path, work: Path) -> list[Word]:
    """Flags that make the log's ids public, as a shop's catalogue is."""
    ids, path = {row[1] for row in read_rows(folder / "train.csv")[1:]}, work / f"{folder.name}.csv"
    write_rows(path, [["item"], *([item] for item in sorted(ids))])
    return ["--items", path]


def defaults(data: Path, work: Path) -> None:
    table = Table("Percent of members found at 1% false alarms", *COLUMNS)
    for name in [*NEW_USERS, "ml-1m-next", "retail-next"]:
        table.row(name, "--flash 256K", *cells(audit(data / name, *BUDGET), 15))
    for flags in ["--model cdae --keep-users", "--model cdae --decay 0", "--model cdae --control"]:
        table.row(NEW_USERS[1], flags, *cells(audit(data / NEW_USERS[1], *flags.split())))


def smoothing(data: Path, work: Path) -> None:
    """Quality is that of a model of two fifths of the users, like those that an audit attacks."""
    table = Table("Smoothing", "NDCG@10", *COLUMNS)
    for name, step, gain in zip(NEW_USERS, [20, 7, 25], [12, 12, 75], strict=True):
        folder, model = data / name, work / f"{name}-smoothed"
        header, *rows = read_rows(folder / "train.csv")
        write_rows(work / "part.csv", [header, *(r for r in rows if crc32(r[0].encode()) % 5 < 2)])
        for below in [0, step, 3 * step, 9 * step]:
            flags: list[Word] = [*LINKED, "--link-gain", gain, "--smooth-below", below]
            train(work / "part.csv", model, *flags)
            quality = evaluate(model, folder)["ndcg@10"]
            table.row(quality, name, f"--smooth-below {below}", *cells(audit(folder, *flags)))


def private(data: Path, work: Path) -> None:
    table = Table("NDCG@10 with --epsilon", "Data", "Popularity", *map(str, EPSILONS))
    axes = new_plot("ε, at δ = 0.00001", "NDCG@10")
    for name, bar in zip([*NEW_USERS, "ml-1m-next"], [0.29, 0.19, 0.16, 0], strict=True):
        folder, model, means = data / name, work / f"{name}-private", {}
        flags = [*BUDGET, *listed(folder, work)]
        for epsilon in EPSILONS:
            runs = []
            for _ in range(RUNS):
                train(folder / "train.csv", model, *flags, "--epsilon", epsilon)
                runs.append(evaluate(model, folder))
            means[epsilon] = statistics.mean(found["ndcg@10"] for found in runs)
        figures = (at_least(mean, bar if epsilon == 8 else 0) for epsilon, mean in means.items())
        table.row(name, runs[0]["baseline"]["ndcg@10"], *figures)
        axes.plot(list(means), list(means.values()), marker="o", label=name)
    axes.set_xscale("log", base=2)
    axes.set_xticks(EPSILONS, labels=map(str, EPSILONS))
    axes.set_ylim(0, 0.45)
    save(axes, ROOT / "docs/quality-by-epsilon.svg")

    table = Table("Percent of members found at 1% false alarms", *COLUMNS)
    for name in [*NEW_USERS, "ml-1m-next"]:
        found = audit(data / name, *BUDGET, *listed(data / name, work), "--epsilon", 8)
        table.row(name, "--epsilon 8", *cells(found, 3))


if __name__ == "__main__":
    run_parts(__doc__, defaults, smoothing, private)

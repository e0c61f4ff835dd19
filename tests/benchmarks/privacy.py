"""Audits what files give away, and measures what the limit and differential privacy cost."""

import statistics
from pathlib import Path
from typing import Any

from common import (
    NEW_USERS,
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

BUDGET: list[Word] = ["--flash", "256K"]
SETS = [*NEW_USERS, "ml-1m-next", "retail-next"]
EPSILONS = [2, 8, 32]
SEEDS = [0, 1, 2]


def audit(folder: Path, *flags: Word) -> Any:
    return run("pocketrec", "audit", folder / "train.csv", *flags, "--format", "json").json()


def listed(folder: Path, work: Path) -> list[Word]:
    """Flags that make the log's ids public, as a shop's catalogue is."""
    ids, path = {row[1] for row in read_rows(folder / "train.csv")[1:]}, work / f"{folder.name}.csv"
    write_rows(path, [["item"], *([item] for item in sorted(ids))])
    return ["--items", path]


def defaults(data: Path, work: Path) -> None:
    """Each exposure is the mean of three seeds' audits."""
    columns = ["Data", "NDCG@10", "Seconds", "Worst attack, %", "Likelihood ratio, %"]
    table = Table("--flash 256K", *columns, "Revealed, %", "Of outsiders, %")
    for name, bar in zip(SETS, [0.335, 0.265, 0.27, 0.186, 0.32], strict=True):
        folder, model = data / name, work / f"{name}-hidden"
        fit = train(folder / "train.csv", model, *BUDGET)
        quality = evaluate(model, folder, *(["--repeats"] if name == "retail-next" else []))
        audits = [audit(folder, *BUDGET, "--seed", seed) for seed in SEEDS]
        worst, ratio, members, outsiders = (
            100 * statistics.mean(own[part][key] for own in audits)
            for part, key in [
                ("worst", "found"),
                ("likelihood_ratio", "found"),
                ("revealed", "members"),
                ("revealed", "outsiders"),
            ]
        )
        cells = [at_most(worst, 10), at_most(ratio, 15), members, outsiders]
        table.row(name, at_least(quality["ndcg@10"], bar), fit.seconds, *cells)


def private(data: Path, work: Path) -> None:
    table = Table("NDCG@10 with --epsilon", "Data", "Popularity", *map(str, EPSILONS))
    for name, bar in zip(SETS, [0.29, 0.19, 0.16, 0], strict=False):
        folder, model, figures = data / name, work / f"{name}-private", []
        for epsilon in EPSILONS:
            train(folder / "train.csv", model, *BUDGET, *listed(folder, work), "--epsilon", epsilon)
            found = evaluate(model, folder)
            figures.append(at_least(found["ndcg@10"], bar if epsilon == 8 else 0))
        table.row(name, found["baseline"]["ndcg@10"], *figures)


if __name__ == "__main__":
    run_parts(__doc__, defaults, private)

"""Trains each model with its defaults, and scores the exported file on the truth."""

import csv
import gzip
import math
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from common import (
    KB,
    MB,
    NEW_USERS,
    Run,
    Table,
    Word,
    at_least,
    at_most,
    evaluate,
    on_board,
    read_rows,
    run,
    run_parts,
    train,
    write_rows,
)

UNLIMITED: list[Word] = ["--max-exposure", 1]
COSTS = ["Seconds", "CPU seconds", "Peak MB"]


def costs(fit: Run, seconds: float, peak_mb: float) -> list[object]:
    return [at_most(fit.seconds, seconds), fit.cpu_seconds, at_most(fit.peak_bytes // MB, peak_mb)]


def file_kb(model: Path, most: float = float("inf")) -> str:
    return at_most(model.stat().st_size / KB, most)


def cdae(data: Path, work: Path) -> None:
    columns = ["Data", "NDCG@10", "Popularity", "Quantised / float, held out", "KB", *COSTS]
    table = Table("--model cdae --hidden 64", *columns)
    for name, bar in zip(NEW_USERS, [0.335, 0.285, 0], strict=True):
        model = work / f"{name}-64-8"
        fit = train(data / name / "train.csv", model, "--model", "cdae", "--hidden", 64)
        found, summary = evaluate(model, data / name), fit.json()
        kept = at_least(summary["quantised"] / summary["float"], 0.995)
        quality = [at_least(found["ndcg@10"], bar), found["baseline"]["ndcg@10"], kept]
        table.row(name, *quality, file_kb(model, 288), *costs(fit, 20, 200))


def device_cells(model: Path, folder: Path, instructions: float) -> list[str]:
    board = on_board(model, "cortex-m4", folder, "--users", 20)
    return [at_most(board["instructions_mean"], instructions), at_most(board["ram_bytes"], 8 * KB)]


def ratings(data: Path, work: Path) -> None:
    folder = data / "ml-1m-ratings"
    columns = ["Model", "RMSE", "Item mean", "KB", "M4 instructions", "M4 RAM", *COSTS]
    table = Table("Ratings", *columns)
    for kind, bar, most_kb in [("autorec-item", 0.831, 256), ("autorec-user", 0.865, float("inf"))]:
        model = work / kind
        fit = train(folder / "train.csv", model, "--model", kind)
        found = evaluate(model, folder)
        quality = [at_most(found["rmse"], bar), found["baseline"]["rmse"], file_kb(model, most_kb)]
        table.row(kind, *quality, *device_cells(model, folder, float("inf")), *costs(fit, 300, KB))

    header, *rows = read_rows(folder / "train.csv")
    users = sorted({row[0] for row in rows})
    absent = set(random.Random(0).sample(users, len(users) // 10))
    part = work / "strangers"
    part.mkdir(exist_ok=True)
    write_rows(part / "train.csv", [header, *(row for row in rows if row[0] not in absent)])
    write_rows(part / "history.csv", [header, *(row for row in rows if row[0] in absent)])
    truth = [row for row in read_rows(folder / "truth.csv") if row[0] in absent]
    write_rows(part / "truth.csv", [header, *truth])
    train(part / "train.csv", part / "model", "--model", "autorec-item")
    inside, outside = (evaluate(m, part)["rmse"] for m in [work / "autorec-item", part / "model"])
    table = Table("autorec-item, a tenth of the users", "Trained in", "Left out", "Gap")
    table.row(inside, outside, at_most(outside - inside, 0.005))


def towers(data: Path, work: Path) -> None:
    folder = data / "ml-1m-leave-one-out"
    columns = ["Model", "HR@10", "NDCG@10", "KB", "M4 instructions", "M4 RAM", *COSTS]
    table = Table("Leave-one-out among 100 candidates", *columns)
    for kind, hit_bar, ndcg_bar in [("mefl", 0.69, 0.0), ("mafl", 0.69, 0.0), ("ddfl", 0.71, 0.43)]:
        model = work / kind
        fit = train(folder / "train.csv", model, "--model", kind)
        found = evaluate(model, folder)
        quality = [at_least(found["hr@10"], hit_bar), at_least(found["ndcg@10"], ndcg_bar)]
        device = device_cells(model, folder, 16_000_000)
        table.row(kind, *quality, file_kb(model, KB), *device, *costs(fit, 300, KB))


def gowalla(data: Path, work: Path) -> None:
    folder = data / "gowalla"
    table = Table("gowalla", "Flags", "Recall@20", "Popularity", "KB", *COSTS)
    choices: list[tuple[str, list[Word], float, int]] = [
        ("gowalla", ["--model", "cdae"], 180, KB),
        ("gowalla-linked", ["--model", "cdae", "--links", 200_000], float("inf"), 2 * KB),
        ("gowalla-softmax", ["--model", "sequence", "--links", 0], 180, KB),
    ]
    for name, flags, seconds, peak_mb in choices:
        fit = train(folder / "train.csv", work / name, *flags)
        found = evaluate(work / name, folder)
        quality = [at_least(found["recall@20"], 0.16), found["baseline"]["recall@20"]]
        words = " ".join(map(str, flags))
        table.row(words, *quality, file_kb(work / name), *costs(fit, seconds, peak_mb))


def three_items(model: Path, folder: Path, work: Path) -> tuple[float, float]:
    """NDCG@10 of the model and of popularity, when shown three random items of each history."""
    header, *rows = read_rows(folder / "history.csv")
    by_user = defaultdict(list)
    for row in rows:
        by_user[row[0]].append(row)
    draw = random.Random(0)
    short = [row for own in by_user.values() for row in draw.sample(own, min(3, len(own)))]
    write_rows(work / "three.csv", [header, *short])
    logs: list[Word] = ["--histories", work / "three.csv", "--truth", folder / "truth.csv"]
    found = run("pocketrec", "evaluate", model, *logs, "--format", "json").json()
    return found["ndcg@10"], found["baseline"]["ndcg@10"]


def chosen(fit: Run) -> str:
    """The model and the settings that a search chose."""
    return str("--model" + fit.json()["command"].split("--model")[1].split(" --ram")[0])


def auto(data: Path, work: Path) -> None:
    columns = ["Data", "NDCG@10", "Three items", "Popularity then", "KB", "M4 instructions"]
    table = Table(
        "--flash 256K --max-exposure 1", *columns, "M4 RAM", "Seconds", "CPU seconds", "Chosen"
    )
    small: list[Word] = ["--flash", "64K", "--max-items", 1000]
    cases: list[tuple[str, float, list[Word]]] = [
        (name, bar, []) for name, bar in zip(NEW_USERS, [0.354, 0.304, 0.317], strict=True)
    ]
    for name, bar, flags in [*cases, (NEW_USERS[0], 0.335, small)]:
        folder, model = data / name, work / f"{name}-auto{'-small' if flags else ''}"
        fit = train(folder / "train.csv", model, *(flags or ["--flash", "256K"]), *UNLIMITED)
        short, popular = three_items(model, folder, work)
        board = on_board(model, "cortex-m4", folder)
        table.row(
            " ".join(map(str, [name, *flags])),
            at_least(evaluate(model, folder)["ndcg@10"], bar),
            at_least(short, popular),
            popular,
            file_kb(model, 64 if flags else 256),
            at_most(board["instructions_mean"], 200_000),
            at_most(board["ram_bytes"], 4 * KB),
            at_most(fit.seconds, 300),
            fit.cpu_seconds,
            chosen(fit),
        )


def waiting(data: Path, work: Path) -> None:
    """A search beside a plain run. They take turns, and each figure is the least of three."""
    log, model = data / NEW_USERS[0] / "train.csv", work / "waiting"
    both = [["--model", "cdae"], ["--flash", "256K"]]
    turns = [[train(log, model, *flags).seconds for flags in both] for _ in range(3)]
    plain, search = map(min, zip(*turns, strict=True))
    table = Table("Seconds to train", "--model cdae", "--flash 256K", "Ratio")
    table.row(plain, search, at_most(search / plain, 4))


def best_baseline(found: Any, metric: str) -> float:
    return float(max(own[metric] for own in found["baselines"].values()))


def next_step(data: Path, work: Path) -> None:
    """`train` is given a budget, and no limit on exposure, since the rivals have none."""
    columns = ["Data", "Flash", "Metric", "Figure", "Best baseline", "KB", "M4 RAM", *COSTS]
    table = Table("What comes next", *columns, "Chosen")
    for name, kb, metric, bar, seconds, flags in [
        ("ml-1m-next", 256, "ndcg@10", 0.2, 300, []),
        ("ml-1m-next", 128, "ndcg@10", 0.186, 300, []),
        ("beauty-next", 1024, "ndcg@10", 0.067, 300, []),
        ("tweets-next", 256, "ndcg@10", 0.116, 300, []),
        ("diginetica-next", 4096, "hr@20", 0.545, 600, ["--repeats"]),
        ("retail-next", 256, "ndcg@10", 0.335, 300, ["--repeats"]),
        ("tafeng-next", 1024, "ndcg@10", 0.14, 300, ["--repeats"]),
    ]:
        folder, model = data / name, work / f"{name}-{kb}"
        fit = train(folder / "train.csv", model, "--flash", f"{kb}K", *UNLIMITED)
        found = evaluate(model, folder, *flags)
        ram = at_most(on_board(model, "cortex-m4", folder, "--users", 20)["ram_bytes"], 4 * KB)
        quality = [metric, at_least(found[metric], bar), best_baseline(found, metric)]
        rest = [file_kb(model, kb), ram, *costs(fit, seconds, KB), chosen(fit)]
        table.row(name, f"{kb}K", *quality, *rest)
        if name == "retail-next":
            found = evaluate(model, folder)
            quality = [metric, at_least(found[metric], 0.112), best_baseline(found, metric)]
            table.row(f"{name}, new items only", f"{kb}K", *quality, *[""] * len(rest))


def recommended(model: Path, histories: Path, *flags: Word) -> list[dict[str, str]]:
    """A row for each place of each user's list."""
    where: list[Word] = ["--histories", histories, *flags, "--format", "csv"]
    return list(csv.DictReader(run("pocketrec", "recommend", model, *where).output.splitlines()))


def among_new_items(model: Path, folder: Path) -> float:
    """NDCG@10 of lists that are limited to the new items. Each user has one item to find."""
    lists = recommended(model, folder / "train.csv", "--only-in", folder / "new.csv")
    ranks = {(row["user"], row["item"]): int(row["rank"]) for row in lists}
    truth = [(user, item) for user, item, *_ in read_rows(folder / "truth.csv")[1:]]
    return sum(1 / math.log2(1 + ranks[pair]) for pair in truth if pair in ranks) / len(truth)


def catalogue(data: Path, work: Path) -> None:
    table = Table("--flash 1M --items items.csv", "Data", "NDCG@10", "KB", *COSTS)
    for name, listed, bar in [("beauty-next", "pilot", 0.073), ("beauty-new-items", "next", 0.10)]:
        folder, model = data / name, work / f"{name}-words"
        items = data / f"beauty-{listed}/items.csv"
        fit = train(folder / "train.csv", model, "--flash", "1M", "--items", items, *UNLIMITED)
        is_new = (folder / "new.csv").exists()
        found = among_new_items(model, folder) if is_new else evaluate(model, folder)["ndcg@10"]
        table.row(name, at_least(found, bar), file_kb(model, KB), *costs(fit, 300, KB))


def one_item_lists(model: Path, items: list[str], work: Path) -> Counter[str]:
    """How many of the top tens for a history of one of these items hold each item."""
    write_rows(work / "one.csv", [("user", "item"), *((f"u{item}", item) for item in items)])
    return Counter(row["item"] for row in recommended(model, work / "one.csv"))


def first_lists(data: Path, work: Path) -> None:
    """Histories of one film that three people like, or of one product that three bought."""
    table = Table("One-item histories", "Data", "Lists", "Most that hold any one item")
    log, films = (data / f"as-found/ml-latest-small-{part}.csv" for part in ["ratings", "movies"])
    train(log, work / "small", "--items", films, *UNLIMITED)
    likes = Counter(item for _, item, rating, _ in read_rows(log)[1:] if float(rating) >= 4)
    liked = [item for item, count in likes.items() if count >= 3]
    most = max(one_item_lists(work / "small", liked, work).values())
    table.row("ml-latest-small", len(liked), at_most(most / len(liked), 0.2))

    log = data / "as-found/online-retail.csv.gz"
    with gzip.open(log, "rt", errors="replace") as file:
        rows = [row for row in csv.DictReader(file) if row["CustomerID"] not in ("", "NA")]
    pairs = {(row["CustomerID"], row["StockCode"]) for row in rows if float(row["Quantity"]) > 0}
    bought = [item for item, count in Counter(item for _, item in pairs).items() if count >= 3]
    train(log, work / "shop", *UNLIMITED)
    most = max(one_item_lists(work / "shop", bought, work).values())
    table.row("Online Retail", len(bought), at_most(most / len(bought), 0.2))


def warm(data: Path, work: Path) -> None:
    """Last month lacks a fifth of the users and a twentieth of the items, and has retired items."""
    table = Table("From last month's checkpoint", "Data", "Fresh", "Warm", "Share of the CPU time")
    for name in NEW_USERS:
        log = data / name / "train.csv"
        header, *rows = read_rows(log)
        draw = random.Random(0)
        users = {user: draw.random() < 0.8 for user in sorted({row[0] for row in rows})}
        fates = {item: draw.random() for item in sorted({row[1] for row in rows})}
        # An item under another id is one that has since been retired, and the true id is new.
        earlier = [
            [user, item if fates[item] > 0.05 else f"retired-{item}"]
            for user, item in rows
            if users[user]
        ]
        write_rows(work / "earlier.csv", [header, *earlier])
        floats = work / "earlier.checkpoint"
        train(work / "earlier.csv", work / "earlier", "--model", "cdae", "--checkpoint", floats)
        fresh = train(log, work / "fresh", "--model", "cdae")
        resumed = train(log, work / "warm", "--from", floats)
        quality = [evaluate(work / model, data / name)["ndcg@10"] for model in ["fresh", "warm"]]
        table.row(name, *quality, at_most(resumed.cpu_seconds / fresh.cpu_seconds, 1 / 3))


if __name__ == "__main__":
    every = [next_step, catalogue, first_lists, cdae, ratings, towers, gowalla, auto, waiting, warm]
    run_parts(__doc__, *every)

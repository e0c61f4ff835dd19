"""What a catalogue gives alone, and what each size of pilot adds to it."""

import random
from pathlib import Path

from common import (
    KB,
    MB,
    ROOT,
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
    write_rows,
)
from plots import new_plot, save

FLASH = {"beauty": "1M", "ml-1m": "256K"}
UNLIMITED: list[Word] = ["--max-exposure", 1]


def fit(model: Path, *flags: Word) -> Run:
    return run("pocketrec", "train", *flags, "-o", model, "--format", "json")


def embed(items: Path, vectors: Path) -> None:
    """Writes all-MiniLM-L6-v2's vectors, as docs/catalogue.md does."""
    import numpy as np
    from sentence_transformers import SentenceTransformer

    texts = [". ".join(row[1:4]) for row in read_rows(items)[1:]]
    np.save(vectors, SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(texts))


def alone(data: Path, work: Path) -> None:
    columns = ["Data", "Flags", "NDCG@10", "KB", "M4 instructions", "M4 RAM", "Seconds"]
    table = Table("No log", *columns)
    vectors, sold = work / "ml-1m.npy", ["--popularity-column", "sold"]
    if not vectors.exists():
        embed(data / "ml-1m-pilot/items.csv", vectors)
    cases: list[tuple[str, str, list[Word], float]] = [
        ("beauty", "items.csv", [], 0.042),
        ("ml-1m", "items.csv", [], 0.029),
        ("ml-1m", "items-sold.csv", [*sold], 0.038),
        ("ml-1m", "items-sold.csv", [*sold, "--item-vectors", vectors], 0.043),
    ]
    for name, items, flags, bar in cases:
        folder, model = data / f"{name}-pilot", work / f"{name}-alone"
        done = fit(model, "--items", folder / items, "--flash", FLASH[name], *flags)
        board = on_board(model, "cortex-m4", folder)
        table.row(
            name,
            " ".join(str(flag) for flag in flags[::2]),
            at_least(evaluate(model, folder)["ndcg@10"], bar),
            model.stat().st_size // KB,
            board["instructions_mean"],
            at_most(board["ram_bytes"], 4 * KB),
            done.seconds,
        )


def curve(data: Path, work: Path) -> None:
    """A pilot is the first of the users who do not ask, whose ids do not divide by four."""
    table = Table("Pilots", "Data", "Users", "Default", "Exposure", "--max-exposure 1", "Seconds")
    axes = new_plot("Users in the log", "NDCG@10")
    for name, sizes in [("beauty", [0, 20, 200, 2000, 16773]), ("ml-1m", [0, 20, 100, 1000])]:
        folder, model = data / f"{name}-pilot", work / f"{name}-pilot"
        header, *rows = read_rows(data / f"{name}-next/train.csv")
        users = [user for user in dict.fromkeys(row[0] for row in rows) if int(user) % 4]
        points = []
        for size in sizes:
            log, kept = folder / f"pilot-{size}.csv", set(users[:size])
            if not log.exists():
                log = work / "pilot.csv"
                write_rows(log, [header, *(row for row in rows if row[0] in kept)])
            flags: list[Word] = ["--items", folder / "items.csv", "--flash", FLASH[name]]
            flags += [log] if size else []
            done = fit(model, *flags)
            limited = evaluate(model, folder)["ndcg@10"]
            fit(model, *flags, *UNLIMITED)
            points.append((limited, evaluate(model, folder)["ndcg@10"]))
            exposure = done.json().get("exposure", "")
            table.row(name, size, limited, exposure, points[-1][1], done.seconds)
        (line,) = axes.plot(sizes, [point[0] for point in points], marker="o", label=name)
        unlimited = [point[1] for point in points]
        axes.plot(sizes, unlimited, "--", color=line.get_color(), label=f"{name}, --max-exposure 1")
    axes.set_xscale("symlog", linthresh=20)
    axes.set(xlim=(0, None), ylim=(0, None))
    save(axes, ROOT / "docs/quality-by-users.svg")


def large(_: Path, work: Path) -> None:
    """A made-up catalogue whose words follow Zipf's law, within 2,000 topics."""
    draw = random.Random(0)

    def words(count: int, topic: int) -> str:
        ranks = (int(50_000 ** draw.random()) for _ in range(count))
        return " ".join(f"w{rank + (topic * 37 if rank > 200 else 0):x}" for rank in ranks)

    def item(number: int) -> list[str]:
        topic = draw.randrange(2000)
        author = f"Author {draw.randrange(30_000)}"
        return [f"item-{number}", words(5, topic), author, f"tag{topic % 40}", words(40, topic)]

    header = ["id", "title", "author", "tags", "description"]
    write_rows(work / "large.csv", [header, *map(item, range(200_000))])
    done = fit(work / "large", "--items", work / "large.csv")
    table = Table("200,000 items and no log", "Seconds", "CPU seconds", "Peak MB", "KB")
    peak, size = done.peak_bytes // MB, (work / "large").stat().st_size // KB
    table.row(at_most(done.seconds, 120), done.cpu_seconds, at_most(peak, 2048), size)


if __name__ == "__main__":
    run_parts(__doc__, alone, curve, large)

"""Plots what `--model auto` reaches against the size of its file."""

from common import KB, NEW_USERS, ROOT, Table, Word, arguments, evaluate, train
from plots import new_plot, save

# The smallest budgets cannot hold a whole catalogue usefully.
BUDGETS: list[tuple[int, list[Word]]] = [
    (64, ["--max-items", 1000]),
    (128, []),
    (256, []),
    (512, []),
    (1024, []),
]

if __name__ == "__main__":
    args = arguments(__doc__)
    table = Table("--model auto", "Data", "--flash", "KB", "NDCG@10")
    axes = new_plot("File size (KB)", "NDCG@10")
    for name in NEW_USERS:
        points = []
        for budget, flags in BUDGETS:
            model = args.work / f"{name}-{budget}K"
            limits: list[Word] = ["--flash", f"{budget}K", "--max-exposure", 1]
            if not model.exists():
                train(args.data / name / "train.csv", model, *limits, *flags)
            points.append((model.stat().st_size / KB, evaluate(model, args.data / name)["ndcg@10"]))
            table.row(name, f"{budget}K", *points[-1])
        axes.plot(*zip(*points, strict=True), marker="o", label=name)
    sizes = [budget for budget, _ in BUDGETS]
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, labels=map(str, sizes))
    save(axes, ROOT / "docs/quality-by-size.svg")

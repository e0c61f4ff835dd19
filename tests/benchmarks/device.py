"""Counts what a CDAE query costs on each board. The counts are exact, so one run is enough."""

from pathlib import Path

from common import (
    KB,
    NEW_USERS,
    ROOT,
    Table,
    arguments,
    at_least,
    at_most,
    evaluate,
    on_board,
    train,
)
from plots import new_plot, save

NO_BAR = float("inf")
# Instructions a query of MovieLens-1M's size, by width: our bar, then the peers' counts for both
# layers and for the decoder alone. docs/performance.md says where the peers' come from.
BOARDS: dict[tuple[str, int], tuple[float, int | None, int | None]] = {
    ("cortex-m4", 64): (127_000, 1_015_395, 573_478),
    ("cortex-m4", 200): (351_000, 2_810_496, 1_470_202),
    ("cortex-m0", 64): (450_000, 2_784_384, None),
    ("cortex-m55", 64): (40_000, 105_876, None),
    ("riscv32", 64): (330_000, None, None),
    ("aarch64", 64): (NO_BAR, None, None),
}


def cdae(folder: Path, work: Path, width: int = 64, bits: int = 8) -> Path:
    """Trains the model, unless `--work` already holds it."""
    model = work / f"{folder.name}-{width}-{bits}"
    if not model.exists():
        train(folder / "train.csv", model, "--model", "cdae", "--hidden", width, "--bits", bits)
    return model


def boards(data: Path, work: Path) -> None:
    columns = ["Mean", "Worst", "Flash read", "RAM", "Code", "Mismatches"]
    table = Table("Instructions a top-10 query", "Data", "Board", "Width", *columns)
    means = {}
    for name in NEW_USERS:
        for (board, width), (bar, _, _) in BOARDS.items():
            found = on_board(cdae(data / name, work, width), board, data / name)
            means[name, board, width] = found["instructions_mean"]
            table.row(
                name,
                board,
                width,
                at_most(found["instructions_mean"], bar if name == NEW_USERS[0] else NO_BAR),
                *(found[key] for key in ["instructions_max", "flash_bytes_mean", "ram_bytes"]),
                found["code_bytes"],
                at_most(found["mismatches"], 0),
            )
    plot({key: means[NEW_USERS[0], *key] for key, peers in BOARDS.items() if peers[1]})


def plot(means: dict[tuple[str, int], int]) -> None:
    axes = new_plot("Instructions a query (fewer is better)", "")
    series: dict[str, list[int | None]] = {
        "TensorFlow Lite Micro or CMSIS-NN, both layers": [BOARDS[key][1] for key in means],
        "CMSIS-NN, decoder alone": [BOARDS[key][2] for key in means],
        "pocketrec, with the top 10": list(means.values()),
    }
    for place, (label, counts) in enumerate(series.items()):
        known = {row + 0.27 * (place - 1): count for row, count in enumerate(counts) if count}
        bars = axes.barh(list(known), list(known.values()), 0.27, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
    axes.set_yticks(range(len(means)), labels=[f"{board}, K = {k}" for board, k in means])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlim=(0, 3.3e6), ylim=(len(means) + 0.2, -0.5))
    axes.grid(False)
    save(axes, ROOT / "docs/instructions.svg")


def bits(data: Path, work: Path) -> None:
    folder = data / NEW_USERS[0]
    table = Table("Cortex-M4", "Width", "Bits", "KB", "NDCG@10", "Mean", "Full scan", "Flash read")
    for width, size in [(64, 8), (64, 4), (200, 8)]:
        model = cdae(folder, work, width, size)
        found = on_board(model, "cortex-m4", folder)
        full = on_board(model, "cortex-m4", folder, "--full-scan")["instructions_mean"]
        ndcg = at_least(evaluate(model, folder)["ndcg@10"], 0.335)
        kb = at_most(model.stat().st_size / KB, 192 if size == 4 else NO_BAR)
        table.row(
            width, size, kb, ndcg, found["instructions_mean"], full, found["flash_bytes_mean"]
        )


def storage(data: Path, work: Path) -> None:
    keys = [
        "instructions_mean",
        "instructions_max",
        "ram_bytes",
        "flash_bytes_mean",
        "flash_reads_mean",
    ]
    keys += ["resolve_instructions_mean", "check_instructions", "reopen_instructions", "mismatches"]
    table = Table("Cortex-M4, mapped and external flash", "Data", "Storage", *keys)
    for name in [NEW_USERS[0], "gowalla"]:
        for where, flags in [
            ("mapped", []),
            ("external", ["--external-flash"]),
            ("mapped, dearest step", ["--slices", "--users", "30"]),
        ]:
            found = on_board(cdae(data / name, work), "cortex-m4", data / name, *flags)
            table.row(name, where, *(found[key] for key in keys))


if __name__ == "__main__":
    parts = {part.__name__: part for part in [boards, bits, storage]}
    args = arguments(__doc__, list(parts))
    for part in args.only:
        parts[part](args.data, args.work)

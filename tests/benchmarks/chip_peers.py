"""Counts our models on the chips, sets them beside their peers, and draws docs/instructions.svg.

The peers' counts are recorded, not repeated: their makers publish no package to build them from.
docs/performance.md has the method, and `--work` gets the graphs to count again with.
"""

from pathlib import Path

from chip_graphs import cdae, sasrec
from common import NEW_USERS, ROOT, Table, Word, arguments, at_least, on_board
from device import CDAE, EVENT, M4, model
from plots import new_plot, save

# Our models, each with its data, its flags and how many times fewer instructions it must take.
OURS: dict[str, tuple[str, list[Word], int]] = {
    "SASRec": ("ml-1m-next", ["--flash", "256K"], 5),
    "CDAE": (NEW_USERS[0], [*CDAE, "--index"], 1),
}
WHOLE, BEST = "the peer's whole graph", "the peer's best case"
PEERS = {
    ("SASRec", M4): {WHOLE: 52_650_323, BEST: 657_198},
    ("CDAE", M4): {WHOLE: 1_015_395, BEST: 573_478},
    ("CDAE", "cortex-m0"): {WHOLE: 2_784_384},
    ("CDAE", "cortex-m55"): {WHOLE: 105_876},
}


def plot(ours: list[int]) -> None:
    """`ours` has a count for each of `PEERS`."""
    axes, us = new_plot("Instructions for a new list (fewer is better)", ""), "pocketrec"
    rows = [{**peers, us: own} for peers, own in zip(PEERS.values(), ours, strict=True)]
    for place, label in enumerate([WHOLE, BEST, us]):
        known = {at + 0.27 * (place - 1): row[label] for at, row in enumerate(rows) if label in row}
        bars = axes.barh(list(known), list(known.values()), 0.27, label=label)
        axes.bar_label(bars, fmt="{:,.0f}", padding=3, fontsize=8)
    axes.set_yticks(range(len(rows)), labels=[f"Beside {peer}\non {on}" for peer, on in PEERS])
    axes.set(xscale="log", xlim=(1e4, 3e8), ylim=(len(rows) - 0.4, -0.6))
    axes.grid(False)
    save(axes, ROOT / "docs/instructions.svg")


def main(data: Path, work: Path) -> None:
    (work / "sasrec.tflite").write_bytes(sasrec(items=3416))
    (work / "cdae.tflite").write_bytes(cdae(items=3496, width=64))
    table = Table("Instructions", "Peer", "Board", "Case", "Its count", "Ours", "Times fewer")
    ours = []
    for (peer, board), counts in PEERS.items():
        name, flags, bar = OURS[peer]
        ours.append(on_board(model(data / name, work, *flags), board, data / name)[EVENT])
        for case, count in counts.items():
            table.row(peer, board, case, count, ours[-1], at_least(count / ours[-1], bar))
    plot(ours)


if __name__ == "__main__":
    args = arguments(__doc__)
    main(args.data, args.work)

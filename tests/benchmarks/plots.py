"""The look of the manual's plots."""

from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes


def new_plot(x_label: str, y_label: str) -> Axes:
    # Text stays text, and the same figures give the same file.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "pocketrec", "font.size": 10})
    _, axes = plt.subplots(figsize=(7, 3.6), layout="constrained")
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return axes


def save(axes: Axes, path: Path) -> None:
    axes.legend(frameon=False)
    plt.savefig(path, metadata={"Date": None})

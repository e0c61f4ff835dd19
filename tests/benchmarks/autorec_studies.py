"""AutoRec's studies on MovieLens-1M: item against user, activations, hidden size and depth.

Every figure of ours is the RMSE of an exported file on every row of the truth. The published ones
are from Sedhain, Menon, Sanner and Xie, "AutoRec: Autoencoders Meet Collaborative Filtering"
(WWW 2015), on their own 90/10 splits. The matrix factorisation needs scikit-surprise.
"""

import functools
import math
from pathlib import Path

from common import KB, Table, Word, arguments, evaluate, read_rows, train

PARTS = ["sides", "activations", "hidden", "paper"]
NOT_GIVEN = "-"


@functools.cache
def study(folder: Path, work: Path, side: str, *flags: Word) -> tuple[float, int, int]:
    """RMSE, the file's KB and training's CPU seconds. Flags that repeat a default are left out by
    the callers, so that the default model is trained once."""
    model = work / "_".join(map(str, ["autorec", side, *flags])).replace("--", "")
    run = train(folder / "train.csv", model, "--model", f"autorec-{side}", *flags)
    rmse = evaluate(model, folder)["rmse"]
    return rmse, round(model.stat().st_size / KB), round(run.cpu_seconds)


def biased_matrix_factorisation(folder: Path) -> float:
    """scikit-surprise's SVD, with more epochs and a stronger penalty than its defaults."""
    import surprise

    reader = surprise.Reader(sep=",", skip_lines=1, rating_scale=(1, 5))
    ratings = surprise.Dataset.load_from_file(str(folder / "train.csv"), reader)
    model = surprise.SVD(n_factors=100, n_epochs=40, lr_all=0.01, reg_all=0.05, random_state=0)
    model.fit(ratings.build_full_trainset())
    truth = read_rows(folder / "truth.csv")[1:]
    errors = [model.predict(user, item).est - float(rating) for user, item, rating in truth]
    return math.sqrt(sum(error * error for error in errors) / len(errors))


def main() -> None:
    found = arguments(__doc__, PARTS)
    folder = found.data / "ml-1m-ratings"
    ours = functools.partial(study, folder, found.work)
    columns = ["RMSE", "File, KB", "Training, CPU s", "Published RMSE"]

    if "sides" in found.only:
        table = Table("Item-based against user-based", "Model", *columns)
        table.row("`autorec-item`", *ours("item"), "0.831")
        table.row("`autorec-user`", *ours("user"), "0.874")
        rival = biased_matrix_factorisation(folder)
        table.row("Biased MF (scikit-surprise's SVD)", rival, NOT_GIVEN, NOT_GIVEN, "0.845")

    # The published figures are for 500 units in one layer. 128 keep these studies short.
    shallow = functools.partial(ours, "item", "--depth", 1)
    narrow = functools.partial(shallow, "--hidden", 128)
    if "activations" in found.only:
        table = Table("Activations, item-based, `--hidden 128`", "Output f", "Hidden g", *columns)
        linear, squashed = ["--hidden-activation", "identity"], ["--output-activation", "sigmoid"]
        table.row("identity", "identity", *narrow(*linear), "0.872")
        table.row("sigmoid", "identity", *narrow(*linear, *squashed), "0.852")
        table.row("identity", "sigmoid", *narrow(), "0.831")
        table.row("sigmoid", "sigmoid", *narrow(*squashed), "0.836")

    if "hidden" in found.only:
        table = Table("Hidden size, item-based", "`--hidden`", *columns)
        for hidden in (16, 32, 128, 512):
            table.row(hidden, *shallow("--hidden", hidden), "0.831" if hidden > 128 else NOT_GIVEN)

    if "paper" in found.only:
        table = Table("`--preset paper`", "Model", *columns)
        paper = ["--preset", "paper"]
        table.row("`autorec-item`", *ours("item", *paper), "0.831")
        table.row("`autorec-item --depth 3`", *ours("item", *paper, "--depth", 3), "0.827")
        table.row("`autorec-user`", *ours("user", *paper), "0.874")


if __name__ == "__main__":
    main()

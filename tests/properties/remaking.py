"""Each way of making a model again gives the same bytes, or the same features."""

from random import Random
from typing import Any

import pandas
import pocketrec
import polars
import pyarrow
from case import Case, must, own_options
from options import OF_THE_CATALOGUE, Options, as_words

# What a user or a firmware counts on from one month's model to the next.
FEATURES = ["model", "bits", "width", "tags", "titles", "groups", "label", "ratings"]
FEATURES += ["predicts_ratings", "zero_is_unrated", "privacy", "max_exposure"]


def check_limits(case: Case, name: str = "model") -> None:
    facts = pocketrec.load(case.folder / name).inspect()
    must(facts["file_bytes"] == (case.folder / name).stat().st_size, "file_bytes is wrong")
    for limit, key in [("flash", "file_bytes"), ("ram", "ram_bytes")]:
        if size := str(case.options.get(limit, "")):
            most = float(size.rstrip("KM")) * {"K": 1 << 10, "M": 1 << 20}.get(size[-1], 1)
            must(facts[key] <= most, f"{name} has {key} {facts[key]}, over {size}")


def check_same_bytes(case: Case, made: bytes, how: str) -> None:
    (case.folder / "again").write_bytes(made)
    if made != (case.folder / "model").read_bytes():
        must(False, f"{how} gave other bytes: {differences(case, None)}")


def differences(case: Case, keys: list[str] | None) -> dict[str, tuple[Any, Any]]:
    old, new = (pocketrec.load(case.folder / name).inspect() for name in ("model", "again"))
    return {key: (old[key], new[key]) for key in keys or old if old[key] != new[key]}


def of_the_catalogue(case: Case) -> Options:
    return {name: value for name, value in case.options.items() if name in OF_THE_CATALOGUE}


def check_repeat_line(case: Case, summary: dict[str, Any]) -> None:
    options = case.options
    if options.keys() & {"model", "epsilon"} == set():
        options = own_options(summary["command"].removeprefix("pocketrec train"))
    if "epsilon" not in options:
        case.pocketrec("train", *as_words(options), "--output=again")
        check_same_bytes(case, (case.folder / "again").read_bytes(), "the Repeat line")


def check_python(case: Case) -> None:
    """Frames of the files' rows give the command's model, and so do its `settings`."""
    if "epsilon" in case.options:
        return
    frame = Random(f"frame {case.seed}").choice([pandas.DataFrame, polars.DataFrame, pyarrow.table])
    frames = {name: frame(table) for name, table in case.tables.items() if name in case.options}
    case.transcript.append(f"# pocketrec.train(**{case.options}), with {frame.__module__} frames")
    model = pocketrec.train(**case.options | frames, quiet=True, threads=1)
    check_same_bytes(case, bytes(model), "Python")

    case.transcript.append(f"# the same with {model.settings}")
    inputs: Options = {name: frames[name] for name in ("log", "items") if name in frames}
    inputs["label"] = case.options.get("label")
    again = pocketrec.train(**inputs, **model.settings, quiet=True, threads=2)
    check_same_bytes(case, bytes(again), "`settings`")


def check_quantise(case: Case) -> None:
    case.pocketrec("quantise", "checkpoint", *as_words(of_the_catalogue(case)), "--output=again")
    check_same_bytes(case, (case.folder / "again").read_bytes(), "quantise")


def check_from(case: Case) -> None:
    facts = pocketrec.load(case.folder / "model").inspect()
    if "log" not in case.options or facts["privacy"] or facts["model"] == "autorec-item":
        return
    of_the_log = {"log", "likes", "dislikes", "zero", "unrated", "date_order", "layout", "header"}
    reading = {n: v for n, v in case.options.items() if n in of_the_log or n.endswith("_column")}
    words = as_words(reading | of_the_catalogue(case))
    case.pocketrec("train", *words, "--from=checkpoint", "--output=again")
    changed = differences(case, [*FEATURES, "items", "users"])
    if facts["model"] in ("cdae", "autorec-user"):
        # Their files drop the dimensions that a fit leaves unused.
        changed.pop("width", None)
    must(not changed, f"--from changed {changed}")
    check_limits(case, "again")

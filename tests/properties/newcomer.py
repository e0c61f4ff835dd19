"""Two models, with and without one person, do not subtract to that person's items."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy
import pocketrec
import safetensors.numpy
from case import Case, must
from numpy.typing import NDArray
from options import as_words
from shops import Event
from tables import log_table, save

# With this many items of the newcomer's and of others, chance does not part them by `GAP`.
OWN_ITEMS, LEAST_OTHERS, GAP = 4, 8, 4

Numbers = dict[str, dict[str, NDArray[numpy.float64]]]


def stored_numbers(model: Path, checkpoint: Path) -> Numbers:
    """Each kind of number that the files hold for an item, by the item's id."""
    tensors = safetensors.numpy.load_file(checkpoint)
    pieces = numpy.split(tensors.pop("items.ids"), numpy.cumsum(tensors.pop("items.id_lengths")))
    ids = [piece.tobytes().decode() for piece in pieces[:-1]]
    numbers: Numbers = defaultdict(dict)
    for name, tensor in tensors.items():
        if name.startswith(("items.", "repeats.", "encoder.rows")) and tensor.shape[:1] == (
            len(ids),
        ):
            numbers[name] = dict(zip(ids, tensor.reshape(len(ids), -1).astype(float), strict=True))
    for item, score in pocketrec.load(model).recommend([], len(ids)):
        numbers["the list for no history"][item] = numpy.array([score])
    return numbers


def check_newcomer(case: Case) -> None:
    shop, options, random = case.shop, case.options, Random(f"newcomer {case.seed}")
    if "log" not in options or options.get("keep_users"):
        return
    old = stored_numbers(case.folder / "model", case.folder / "checkpoint")
    least = max(3, options.get("min_users", 3))
    fans = shop.fans()
    learned = sorted(item for item in old["the list for no history"] if fans[item] >= least)
    if len(learned) < OWN_ITEMS + LEAST_OTHERS:
        return
    own, time = random.sample(learned, OWN_ITEMS), random.choice(shop.events).time
    events = [Event("person-new", item, time + step, step, 1) for step, item in enumerate(own, 1)]
    log = "plus-one." + options["log"].partition(".")[2]
    save(log_table(replace(shop, events=shop.events + events), case.seed), case.folder / log)
    outputs = ["--output=plus-one", "--checkpoint=plus-one.checkpoint"]
    _, error = case.attempt("train", *as_words(options | {"log": log}), *outputs)
    if error:
        # A limit that the old log only just met may refuse the new one.
        limits = {"flash", "ram", "max_instructions", "max_exposure", "epsilon"}
        must(options.keys() & limits, f"one more person stopped the training: {error}")
        return
    new = stored_numbers(case.folder / "plus-one", case.folder / "plus-one.checkpoint")
    for name in sorted(old.keys() & new.keys()):
        others = [item for item in learned if item not in own and item in new[name]]
        if len(others) >= LEAST_OTHERS and new[name].keys() >= set(own):
            before, after = (
                numpy.array([each[name][i] for i in own + others]) for each in (old, new)
            )
            must(not stands_out(before, after), f"{name} gives away the newcomer's items, {own}")


def stands_out(before: NDArray[numpy.float64], after: NDArray[numpy.float64]) -> bool:
    """Whether each of the first rows moved far more than any other, beyond a shared shift and scale."""
    if before.shape != after.shape:
        return False
    line = numpy.stack([before.ravel(), numpy.ones(before.size)], axis=1)
    first = OWN_ITEMS * before.shape[1]
    fit = numpy.linalg.lstsq(line[first:], after.ravel()[first:])[0]
    moves = numpy.linalg.norm(after - (line @ fit).reshape(after.shape), axis=1)
    return bool(moves[:OWN_ITEMS].min() > GAP * moves[OWN_ITEMS:].max() + 1e-6)

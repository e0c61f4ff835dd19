"""Trains the e-reader's and the kiosk's models on made-up logs.

python runtime/examples/make_models.py PATH_OF_POCKETREC
"""

import csv
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

Row = Sequence[str | int]

SERIES = {
    "mystery": ["harbour", "inquest", "lantern", "alibi", "verdict", "cipher"],
    "science fiction": ["orbit", "colony", "signal", "drift", "nebula", "relay"],
    "romance": ["orchard", "letters", "summer", "waltz", "promise", "meadow"],
    "history": ["empire", "crown", "siege", "voyage", "treaty", "forum"],
}
VOLUMES = 4
MEALS = [
    ["burger", "fries", "cola", "onion-rings", "milkshake", "ketchup"],
    ["coffee", "croissant", "muffin", "orange-juice", "yoghurt", "bagel"],
    ["salad", "water", "soup", "roll", "apple", "green-tea"],
]


def books() -> Iterator[Row]:
    """The last series of each genre is new, so nobody has read it."""
    yield ["item", "title", "genre", "series", "volume"]
    for genre, names in SERIES.items():
        for name in names:
            for volume in range(1, VOLUMES + 1):
                yield [f"{name}-{volume}", f"{name.title()} {volume}", genre, name, volume]


def readings(draw: random.Random) -> Iterator[Row]:
    yield ["user", "item"]
    for reader in range(600):
        for genre in draw.sample(list(SERIES), draw.choice([1, 1, 2])):
            for name in draw.sample(SERIES[genre][:-1], 3):
                for volume in range(1, draw.randint(1, VOLUMES) + 1):
                    yield [reader, f"{name}-{volume}"]


def baskets(draw: random.Random) -> Iterator[Row]:
    yield ["user", "item"]
    for basket in range(900):
        meal = draw.choice(MEALS)
        for place, item in enumerate(meal):
            if draw.random() < 0.9 / (1 + place / 2):
                yield [basket, item]


def main() -> None:
    draw = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:

        def table(name: str, rows: Iterable[Row]) -> Path:
            with (path := Path(folder, name)).open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            return path

        def train(name: str, *words: str | Path) -> None:
            model = Path(folder, name)
            shape = ["--model", "cdae", "--hidden", "16"]
            subprocess.run([sys.argv[1], "train", *words, *shape, "-o", model], check=True)
            Path(__file__).with_name(name).write_bytes(model.read_bytes())

        series = ["--titles", "--group-column", "series", "--order-column", "volume"]
        log, catalogue = table("readings.csv", readings(draw)), table("books.csv", books())
        train("e-reader.pocketrec", log, "--items", catalogue, *series)
        train("kiosk.pocketrec", table("baskets.csv", baskets(draw)))


if __name__ == "__main__":
    main()

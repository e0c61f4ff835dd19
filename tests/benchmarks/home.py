"""Counts what a home screen of three shelves of six costs on the Cortex-M4, beside one list."""

import csv
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean

from common import (
    KB,
    ROOT,
    Table,
    Word,
    arguments,
    at_most,
    histories,
    read_rows,
    run,
    train,
    write_rows,
)

OWNERS = 100
HISTORY = 50
PLAIN: list[Word] = ["--model", "cdae", "--hidden", 64, "--index", "--min-users", 1]
DEFAULT: list[Word] = ["--flash", "256K"]
CASES = [
    ("ml-1m-next", DEFAULT, ["SERIES", "FOR_YOU", "BECAUSE"]),
    ("ml-1m-new-users", PLAIN, ["SERIES", "FOR_YOU", "BECAUSE"]),
    ("retail-next", DEFAULT, ["AGAIN", "FOR_YOU", "BECAUSE"]),
]


def columns(log: Path) -> list[tuple[str, str]]:
    """Each row's user and item, in the file's order."""
    header, *rows = read_rows(log)
    return [(row[header.index("user")], row[header.index("item")]) for row in rows]


def model_with_series(folder: Path, work: Path, flags: list[Word]) -> Path:
    """Trains the model, unless `--work` already holds it. Its items are put in series of four."""
    model, catalogue = work / f"{folder.name}-home", work / "series.csv"
    if not model.exists():
        items = sorted({item for _, item in columns(folder / "train.csv")})
        rows = ([item, str(place // 4), str(place % 4)] for place, item in enumerate(items))
        write_rows(catalogue, [["item", "series", "volume"], *rows])
        series = ["--group-column", "series", "--order-column", "volume"]
        train(folder / "train.csv", model, "--items", catalogue, *series, *flags)
    return model


def count(model: Path, folder: Path, work: Path, shelves: list[str]) -> dict[str, list[int]]:
    """Each column that home.c prints."""
    owners = defaultdict(list)
    for user, item in columns(histories(folder)):
        owners[user].append(item)
    lines = (" ".join(items[-HISTORY:]) + "\n" for items in list(owners.values())[:OWNERS])
    (work / "histories").write_text("".join(lines))
    run("pocketrec", "export", model, "--as", "c", "-o", work / "model.c")

    kit = ROOT / "runtime/c"
    board = kit / "examples/cortex-m4"
    library = ["-DLIBRARY=armv7em_hard", "-DOUTPUT=libpocketrec.a", f"-DCROSS={ROOT}/tests/cross"]
    library += [f"-DCARGO_DIR={ROOT}/target/firmware"]
    flags = ["-Os", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16", "-nostartfiles"]
    flags += ["--specs=rdimon.specs", f"-T{board}/board.ld", "-Wl,--gc-sections"]
    flags += ["-I.", f"-I{kit}/include"]
    flags += ["-DSHELVES=" + ",".join(f"POCKETREC_SHELF_{shelf}" for shelf in shelves)]
    sources = [f"{Path(__file__).resolve().with_suffix('.c')}", f"{board}/startup.c", "model.c"]
    qemu = "qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none"
    qemu += " -icount shift=8,align=off,sleep=off -semihosting -kernel a.out"
    subprocess.run(["cmake", *library, "-P", f"{kit}/cmake/build.cmake"], cwd=work, check=True)
    subprocess.run(["arm-none-eabi-gcc", *flags, *sources, "libpocketrec.a"], cwd=work, check=True)
    header, *rows = csv.reader(subprocess.check_output(qemu.split(), cwd=work, text=True).split())
    return {name: [int(row[place]) for row in rows] for place, name in enumerate(header)}


def main() -> None:
    args = arguments(__doc__)
    names = [
        "Data",
        "Shelves",
        "Items",
        "One list",
        "Home screen",
        "Ratio",
        "RAM in all",
        "Its stack",
    ]
    table = Table("From an event to a home screen", *names)
    for name, flags, shelves in CASES:
        folder = args.data / name
        found = count(model_with_series(folder, args.work, flags), folder, args.work, shelves)
        one, home = mean(found["list"]), mean(found["home"])
        stack = max(found["home_stack"])
        costs = [one, home, at_most(home / one, 2.5), at_most(max(found["home_ram"]), 6 * KB)]
        table.row(name, ", ".join(shelves).lower(), mean(found["items"]), *costs, stack)


if __name__ == "__main__":
    main()

"""What must hold for every shop and every choice of options.

POCKETREC_SEEDS=FIRST-LAST runs those seeds in place of the usual ones.
"""

import os
import shutil
import subprocess
from pathlib import Path

import numpy
import pocketrec
import pytest
from case import Case, Fault, Programs
from lists import Lists
from newcomer import check_newcomer, stands_out
from remaking import check_from, check_limits, check_python, check_quantise, check_repeat_line

pytestmark = pytest.mark.filterwarnings("ignore::pocketrec.RecommenderWarning")

# Seeds that once showed a fault.
FINDS = [0, 23, 219, 308, 335, 562, 701, 824, 1492, 3284, 4888, 8068, 11749, 12439, 13996]


def seeds() -> list[int]:
    if given := os.environ.get("POCKETREC_SEEDS"):
        first, _, last = given.partition("-")
        return list(range(int(first), int(last or first) + 1))
    return sorted({*range(150), *FINDS})


@pytest.fixture(scope="session")
def programs(command: Path, c_flags: list[str], target: Path) -> Programs:
    device = target / "properties/device"
    device.parent.mkdir(exist_ok=True)
    source = Path(__file__).with_name("device.c")
    subprocess.run(["cc", source, "-Wall", "-Wextra", "-o", device, *c_flags], check=True)
    return Programs(command, device)


def check(case: Case) -> None:
    summary = case.train()
    if summary is None:
        return
    check_limits(case)
    Lists(case).check()
    # Each of these trains again, so the seeds take turns.
    match case.seed % 5:
        case 0:
            check_repeat_line(case, summary)
        case 1:
            check_python(case)
        case 2:
            check_quantise(case)
        case 3:
            check_from(case)
        case 4:
            check_newcomer(case)


@pytest.mark.parametrize("seed", seeds())
def test_seed(seed: int, programs: Programs, target: Path) -> None:
    folder = target / f"properties/{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    case = Case(seed, folder, programs)
    try:
        check(case)
    except (Fault, pocketrec.Error) as fault:
        report = "\n".join([f"{fault}", *(f"    {line}" for line in case.transcript)])
    else:
        shutil.rmtree(folder)
        return
    pytest.fail(report, pytrace=False)


def test_exact_counts_stand_out_and_blurred_ones_do_not() -> None:
    random = numpy.random.default_rng(0)
    counts = random.integers(3, 40, (12, 1)).astype(float)
    plus_one = counts + (numpy.arange(12) < 4)[:, None]
    assert stands_out(counts / counts.max(), plus_one / plus_one.max())
    assert stands_out(numpy.log(counts), numpy.log(plus_one) - 0.1)
    assert not stands_out(counts, plus_one + random.normal(size=(12, 1)))

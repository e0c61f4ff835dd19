"""The builds that the suites written in Python share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def build(*arguments: str | Path) -> dict[str, Path]:
    """Runs `cargo build`, and gives the first file of each crate by the crate's name."""
    cargo = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics", *arguments]
    printed = subprocess.run(cargo, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    messages = [json.loads(line) for line in printed.splitlines()]
    built = [message for message in messages if message["reason"] == "compiler-artifact"]
    return {crate["target"]["name"]: Path(crate["filenames"][0]) for crate in built}


@pytest.fixture(scope="session")
def target() -> Path:
    return ROOT / "target"


@pytest.fixture(scope="session")
def command() -> Path:
    """The `pocketrec` that POCKETREC names, or else the debug build."""
    if given := os.environ.get("POCKETREC"):
        return Path(given).absolute()
    return build("--workspace", "--bin", "pocketrec")["pocketrec"]


@pytest.fixture(scope="session")
def libraries(target: Path) -> dict[str, Path]:
    """The C library and the crates beneath it, with overflow checks on."""
    return build("--manifest-path", "runtime/c/Cargo.toml", "--target-dir", target / "firmware")


@pytest.fixture(scope="session")
def c_flags(libraries: dict[str, Path]) -> list[str]:
    """What follows a C program's own files on the compiler's line."""
    return [f"-I{ROOT}/runtime/c/include", str(libraries["pocketrec"]), "-lm", "-Wl,--gc-sections"]

"""Default training on logs as their publishers gave them, and each model's lists on a Cortex-M4.

`train` gets no flag but those that its own questions suggest. The harness fails if a list differs
from the host's by a bit.
"""

import re
import shlex
import subprocess
from pathlib import Path

from common import KB, Table, arguments, program, run, train

CATALOGUES = re.compile(r"movies|books|u\.item")
SUGGESTED = re.compile(r"With the suggested answers:\n +pocketrec train (.*)")


def answers(log: Path) -> list[str]:
    """What `train` suggests for a log. It reads the log before it refuses a flash of one byte."""
    words = [str(log), "-o", "unwritten", "--flash", "1"]
    command = [program("pocketrec"), "train", *words]
    line = SUGGESTED.search(
        subprocess.run(command, capture_output=True, text=True, check=False).stderr
    )
    return shlex.split(line[1])[len(words) :] if line else []


def main() -> None:
    found = arguments(__doc__)
    columns = ["Answers", "Model", "Items", "File, KB", "CPU s", "M4 lists", "Mismatches"]
    table = Table("Logs as found", "Log", *columns)
    for log in sorted((found.data / "as-found").iterdir()):
        if CATALOGUES.search(log.name):
            continue
        flags, model = answers(log), found.work / f"{log.name}.pocketrec"
        training = train(log, model, *flags)
        facts = training.json()
        board = ["--board", "cortex-m4", "--format", "json"]
        lists = run("harness", "run", model, "--histories", log, *flags, *board).json()
        size = round(facts["file_bytes"] / KB)
        made = [facts["model"], facts["items"], size, training.cpu_seconds]
        table.row(log.name, shlex.join(flags), *made, lists["queries"], lists["mismatches"])


if __name__ == "__main__":
    main()

"""Times every verb but `train`, on a small log and a large one.

With the path of another release's command in the variable OLD, that is timed too. The models are
made by it then, so that both can read them.
"""

import os
import subprocess
from pathlib import Path

from common import Table, Word, arguments, histories, program, read_rows, run

LOGS = ["retail-new-users", "gowalla"]


def verbs(folder: Path, work: Path, maker: str) -> dict[str, list[Word]]:
    log, truth = folder / "train.csv", folder / "truth.csv"
    model, checkpoint, out = (work / f"verbs-{folder.name}.{end}" for end in ["m", "ck", "out"])
    if not checkpoint.exists():
        shape: list[Word] = ["--model", "cdae", "--hidden", 64, "--epochs", 2, "--index"]
        run(maker, "train", log, "-o", model, *shape, "--checkpoint", checkpoint)
    ids = [item for _, item, *_ in read_rows(log)[1:21]]
    logs: list[Word] = ["--histories", histories(folder)]
    return {
        "split": ["split", log, "-o", work / f"split-{folder.name}", "--force"],
        "quantise": ["quantise", checkpoint, "-o", out, "--index=false"],
        "quantise, with an index": ["quantise", checkpoint, "-o", out, "--index"],
        "recommend, one": ["recommend", model, "--history", ",".join(ids)],
        "recommend, all": ["recommend", model, *logs],
        "recommend, all, with reasons": ["recommend", model, *logs, "--because"],
        "home": ["home", model, "--history", ",".join(ids)],
        "similar": ["similar", model, ids[0]],
        "predict": ["predict", model, *logs, "--pairs", truth],
        "evaluate": ["evaluate", model, *logs, "--truth", truth],
        "compare": ["compare", model, model, *logs, "--truth", truth],
        "inspect": ["inspect", model],
        "export": ["export", model, "--as", "c", "-o", out.with_suffix(".c")],
    }


def seconds(command: str, words: list[Word]) -> float | str:
    """CPU seconds, or nothing where that release lacks the verb."""
    asked = subprocess.run(
        [program(command), str(words[0]), "-h"], capture_output=True, check=False
    )
    if asked.returncode:
        return ""
    return run(command, *words, "--format", "csv").cpu_seconds


if __name__ == "__main__":
    args, commands = arguments(__doc__), ["pocketrec", *(["old"] if "OLD" in os.environ else [])]
    for name in LOGS:
        table = Table(f"CPU seconds on {name}", "Verb", *commands)
        for verb, words in verbs(args.data / name, args.work, commands[-1]).items():
            table.row(verb, *(seconds(command, words) for command in commands))

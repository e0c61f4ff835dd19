"""One seed's files in a folder, and the commands that are run on them."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from options import Options, as_words, draw_options, from_words
from shops import draw_shop
from tables import catalogue_table, log_table, save, vectors_table

SUGGESTED = re.compile(r"With the suggested answers:\n +pocketrec train (.*)")
ADVICE = re.compile(r"(--[a-z-]+) (\d[\d.,]*+[KM]?|none|auto)(?! [KM]B| bytes)")
MOST_MESSAGES = 4


class Fault(Exception):
    """A property does not hold."""


def must(holds: object, fault: str) -> None:
    if not holds:
        raise Fault(fault)


@dataclass(frozen=True)
class Programs:
    pocketrec: Path
    device: Path


class Case:
    def __init__(self, seed: int, folder: Path, programs: Programs) -> None:
        self.seed, self.folder, self.programs = seed, folder, programs
        self.shop = draw_shop(seed)
        self.catalogue = catalogue_table(self.shop, seed)
        self.options = draw_options(self.shop, self.catalogue, seed)
        self.tables = {"log": log_table(self.shop, seed), "items": self.catalogue}
        if "item_vectors" in self.options:
            self.tables["item_vectors"] = vectors_table(self.shop, seed)
        for name, table in self.tables.items():
            if name in self.options:
                save(table, folder / self.options[name])
        self.transcript = [f"cd {folder}"]
        """The lines that show a fault again."""

    def run(self, program: Path, words: list[str]) -> subprocess.CompletedProcess[str]:
        self.transcript.append(shlex.join([program.name, *words]))
        try:
            done = subprocess.run(
                [program, *words],
                cwd=self.folder,
                capture_output=True,
                text=True,
                timeout=600,
                check=False,
            )
        except subprocess.TimeoutExpired as late:
            raise Fault("it did not end") from late
        must(done.returncode in (0, 1, 2), f"it crashed: {done.stderr}")
        return done

    def attempt(self, *words: str) -> tuple[Any, str]:
        """What the command printed as JSON, or else None and its error."""
        done = self.run(self.programs.pocketrec, [*words, "--format=json", "--threads=1"])
        if done.returncode:
            return None, done.stderr.rpartition("error: ")[2].strip()
        return json.loads(done.stdout), ""

    def pocketrec(self, *words: str) -> Any:
        printed, error = self.attempt(*words)
        must(not error, f"{words[0]} failed: {error}")
        return printed

    def train(self) -> dict[str, Any] | None:
        """Trains `model` and `checkpoint`, and takes the advice of each message into `options`.

        Gives the summary, or None if the input is rightly refused.
        """
        was_asked = False
        for _ in range(MOST_MESSAGES):
            outputs = ["--output=model", "--checkpoint=checkpoint"]
            summary, error = self.attempt("train", *as_words(self.options), *outputs)
            if not error:
                return summary
            must(not (self.folder / "model").exists(), f"a refusal left a model: {error}")
            if line := SUGGESTED.search(error):
                must(not was_asked, f"the suggested answers led to another question: {error}")
                was_asked, advised = True, own_options(line[1])
            elif self.may_be_refused(error):
                return None
            else:
                offers = (
                    from_words([flag, text.strip(".,")]) for flag, text in ADVICE.findall(error)
                )
                changes = (self.options | offer for offer in offers)
                advised = next((each for each in changes if each != self.options), self.options)
            must(advised != self.options, f"no model, and no advice: {error}")
            self.options = advised
        raise Fault(f"the advice leads nowhere: {error}")

    def may_be_refused(self, error: str) -> bool:
        """Whether the message is of too little to learn from, and the shop bears that out."""
        options = self.options
        if "epsilon" in options:
            return bool(re.search("noise|privacy budget", error))
        needs_log = "goal" in options or options.get("model") not in (None, "sequence", "cdae")
        described = (
            "items" in options
            and not needs_log
            and (
                self.catalogue.keys() & {"title", "author", "tags"}
                or options.keys() & {"item_vectors", "popularity_column", "order_column"}
            )
        )
        least = options.get("min_users", 3)
        # One fan may be taken for a guest account.
        learnable = sum(fans > least for fans in self.shop.fans().values()) * ("log" in options)
        is_large = len(self.catalogue["id"]) >= 10 and options.get("max_items", 10) >= 10
        is_thin = learnable < 2 and not (described and is_large)
        return is_thin and bool(re.search("nothing|no item|too few|only 1 item", error))


def own_options(line: str) -> Options:
    """The options of a line that the command printed, without those that `Case` adds."""
    added = ("output", "checkpoint", "format", "threads")
    options = from_words(shlex.split(line))
    return {name: value for name, value in options.items() if name not in added}

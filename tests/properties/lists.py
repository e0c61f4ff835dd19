"""Every list is finite, full and allowed, and the same through the command, Python and C."""

import math
import unicodedata
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy
import pocketrec
from case import Case, must
from options import Options, as_words
from pocketrec import Interaction

Page = list[tuple[str, str]]
"""Each place's shelf and item."""


def folded(tag: str) -> str:
    return unicodedata.normalize("NFC", tag).lower()


@dataclass
class Question:
    history: list[Interaction]
    rejected: set[str]
    n: int
    filters: Options


class Lists:
    """A model, and what the shop's own tables say that it may list."""

    def __init__(self, case: Case) -> None:
        self.case, self.model = case, pocketrec.load(case.folder / "model")
        self.facts, self.ids = self.model.inspect(), list(self.model.ids)
        options = case.options
        listed = [item for item in case.shop.items if item.is_listed and "items" in options]
        self.banned = {i.id for i in listed if i.boost == "ban" and "boost_column" in options}
        self.tags = {i.id: set(map(folded, i.tags)) for i in listed if "tags" in case.catalogue}
        self.groups = {i.id: i.series for i in listed if i.series and "group_column" in options}

    def check(self) -> None:
        self.check_items()
        for number in range(6):
            question = self.draw(Random(f"question {number} {self.case.seed}"))
            listed = self.check_python(question)
            if number < 2:
                pages = self.check_c(question, listed)
                self.check_home(question, pages)
            if number == 0:
                self.check_command(question, listed, pages)
        self.check_dud()

    def check_items(self) -> None:
        options, known = self.case.options, set(self.ids)
        listed = set(map(str, self.case.catalogue["id"])) if "items" in options else set()
        least, people = options.get("min_users", 3), self.case.shop.people()
        rare = {item for item in known - listed if people[item] < least}
        must(not rare, f"the file names items that fewer than {least} people have: {rare}")
        if "max_items" in options:
            must(len(known) <= options["max_items"], f"{len(known)} items are over the limit")
        else:
            must(listed <= known, f"the file lacks items of the catalogue: {listed - known}")
        has_users = b"person-" in bytes(self.model) + (self.case.folder / "checkpoint").read_bytes()
        must(not has_users or options.get("keep_users"), "a file names a user")

    def draw(self, random: Random) -> Question:
        def some(most: int) -> list[str]:
            return random.sample(self.ids, random.randint(1, min(most, len(self.ids))))

        scale, history, rejected = self.facts["ratings"], [], set()
        for item in some(random.choice([1, 3, 50])) if random.random() < 0.9 else []:
            chance, same_step = random.random(), random.random() < 0.2
            if chance < 0.1:
                history.append(Interaction(item, not_interested=True))
                rejected.add(item)
            elif scale and chance < 0.25 and (scale["min"] or not self.facts["zero_is_unrated"]):
                history.append(Interaction(item, scale["min"], same_step=same_step))
                rejected.add(item)
            else:
                rating = scale["max"] if scale and chance < 0.7 else None
                history.append(Interaction(item, rating, random.choice([1, 1, 900]), same_step))

        tags = self.facts["tags"]
        offers: Options = {"repeats": True, "full_scan": True, "novelty": random.choice([0.5, 3])}
        offers |= {random.choice(["only", "exclude"]): some(20), "ignored": some(5)}
        offers["boost"] = dict.fromkeys(some(5), "ban")
        if tags:
            offers |= {name: random.choice(tags) for name in ("tag", "any_tag", "without_tag")}
        if self.facts["groups"]:
            offers["most_per_group"] = random.choice([1, 2])
        filters = {name: value for name, value in offers.items() if random.random() < 0.2}
        if "index" in self.facts["features"] and filters.keys() & {"only", "exclude"}:
            # Python scores a list of ids exactly, whereas an index would search within C's mask.
            filters["full_scan"] = True
        return Question(history, rejected, random.choice([1, 10, 10, 200]), filters)

    def allowed(self, filters: Options, left_out: set[str]) -> set[str]:
        allowed = set(filters.get("only", self.ids)) - self.banned - left_out
        allowed -= {*filters.get("exclude", ()), *filters.get("boost", ())}
        for tag in (filters[name] for name in ("tag", "any_tag") if name in filters):
            allowed = {item for item in allowed if folded(tag) in self.tags.get(item, ())}
        if tag := filters.get("without_tag"):
            described = allowed & self.tags.keys()
            allowed = {item for item in described if folded(tag) not in self.tags[item]}
        return allowed

    def room(self, items: list[str], filters: Options) -> int:
        """How many of these items one list can hold."""
        sizes = Counter(self.groups.get(item, item) for item in items)
        return sum(min(size, filters.get("most_per_group", size)) for size in sizes.values())

    def check_allowed(self, items: list[str], allowed: set[str], filters: Options) -> None:
        must(set(items) <= allowed, f"these are not allowed: {set(items) - allowed}")
        must(len(set(items)) == len(items), f"an item is listed twice: {items}")
        must(self.room(items, filters) == len(items), f"a group is over its limit: {items}")

    def check_list(self, listed: list[Any], question: Question, left_out: set[str]) -> None:
        items, scores = [item for item, _ in listed], [score for _, score in listed]
        allowed = self.allowed(question.filters, left_out)
        self.check_allowed(items, allowed, question.filters)
        due = min(question.n, self.room(list(allowed), question.filters))
        must(len(items) == due, f"the list has {len(items)} items of {due}")
        must(all(map(math.isfinite, scores)), f"a score is not finite: {listed}")
        must(scores == sorted(scores, reverse=True), f"the list is out of order: {listed}")

    def left_out(self, question: Question) -> set[str]:
        had = {str(entry.item) for entry in question.history}
        return question.rejected if "repeats" in question.filters else had

    def check_python(self, question: Question) -> list[tuple[str, float]]:
        history, n, filters = question.history, question.n, question.filters
        note = self.case.transcript.append
        note(f"# model.recommend({history}, {n}, **{filters})")
        listed = self.model.recommend(history, n, **filters)
        self.check_list(listed, question, self.left_out(question))

        item = str(history[0].item) if history else self.ids[0]
        filters = {
            name: value for name, value in filters.items() if name not in ("repeats", "full_scan")
        }
        note(f"# model.similar({item!r}, {n}, **{filters})")
        # An item of which nothing is known is like no other.
        unlike = set(self.ids) - {other for other, _ in self.model.similar(item, len(self.ids))}
        self.check_list(self.model.similar(item, n, **filters), question, unlike | {item})
        note(f"# model.starters({n}, **{filters})")
        self.check_list(self.model.starters(n, **filters), question, set())
        del self.case.transcript[-3:]
        return listed

    def check_c(self, question: Question, listed: list[tuple[str, float]]) -> list[Page]:
        """Also gives the first two pages of the home screen."""
        sizes = (self.facts[key] for key in ("scratch_bytes", "scratch_width", "longest_id_bytes"))
        words = ["model", *sizes, question.n]
        for feature in self.facts["features"]:
            words += ["feature", feature]
        for entry in question.history:
            for name, value in entry._asdict().items():
                words += [name, value] * (value is not None and value is not False)
        for name, value in question.filters.items():
            for each in value if isinstance(value, list | dict) else [value]:
                words += [name.replace("boost", "ban"), each]
        done = self.case.run(self.case.programs.device, list(map(str, words)))
        must(done.returncode == 0, f"C failed: {done.stderr}")
        lines = [line.split("\t") for line in done.stdout.splitlines()]
        printed = [(item, float.fromhex(score)) for kind, item, score in lines if kind == "list"]
        must(bits(printed) == bits(listed), f"C lists {printed}, and Python {listed}")
        return [[(shelf, item) for kind, item, shelf in lines if kind == page] for page in "12"]

    def check_home(self, question: Question, pages: list[Page]) -> None:
        shown = [item for page in pages for _, item in page]
        must(len(set(shown)) == len(shown), f"the home screen shows an item twice: {pages}")
        for page in pages:
            again = {item for shelf, item in page if shelf == "again"} - question.rejected
            allowed = self.allowed(question.filters, self.left_out(question) - again)
            self.check_allowed([item for _, item in page], allowed, question.filters)
        if "full_scan" not in question.filters:
            self.case.transcript.append(f"# model.home({question.history}, **{question.filters})")
            rows = self.model.home(question.history, quiet=True, **question.filters)
            must(as_page(rows) == pages[0], f"Python shows {as_page(rows)}, and C {pages[0]}")

    def check_command(
        self, question: Question, listed: list[tuple[str, float]], pages: list[Page]
    ) -> None:
        flags = question.filters | {"history": list(map(as_word, question.history))}
        if "boost" in flags:
            flags["boost"] = [f"{item}=ban" for item in flags["boost"]]
        flags |= {name: joined(value) for name, value in flags.items() if isinstance(value, list)}
        rows = self.case.pocketrec("recommend", "model", f"-n={question.n}", *as_words(flags))
        printed = [(row["item"], row["score"]) for row in rows]
        must(bits(printed) == bits(listed), f"the command lists {printed}, and Python {listed}")
        if "full_scan" not in flags:
            page = as_page(self.case.pocketrec("home", "model", "--page=2", *as_words(flags)))
            must(page == pages[1], f"the command shows {page}, and C {pages[1]}")

    def check_dud(self) -> None:
        """What everyone rejected comes after what people liked."""
        shop, options = self.case.shop, self.case.options
        if "log" not in options or options.keys() & {"epsilon", "boost_column"} or not shop.dud:
            return
        if shop.people()[shop.dud] < 10 or self.facts["predicts_ratings"]:
            return
        liked = [item for item, fans in shop.fans().most_common() if fans >= 5 and item in self.ids]
        for history in ([], liked[:1]):
            self.case.transcript.append(f"# model.recommend({history}, 2000)")
            items = [item for item, _ in self.model.recommend(history, 2000)]
            behind = set(items[items.index(shop.dud) :]) & {*liked} if shop.dud in items else None
            must(not behind, f"{shop.dud}, which everyone rejected, comes before {behind}")


def bits(listed: list[tuple[str, float]]) -> list[tuple[str, numpy.float32]]:
    return [(item, numpy.float32(score)) for item, score in listed]


def as_page(rows: list[dict[str, Any]]) -> Page:
    return [(row["shelf"], row["item"]) for row in rows]


def as_word(entry: Interaction) -> str:
    """An entry as `--history` spells it."""
    rating = "no" if entry.not_interested else entry.rating
    times = f"*{entry.times}" * (entry.times > 1)
    return f"{'+' * entry.same_step}{entry.item}{times}" + f"={rating}" * (rating is not None)


def joined(words: list[str]) -> str:
    return ",".join(f'"{word}"' if "," in word else word for word in words)

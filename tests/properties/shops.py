"""Made-up shops: a catalogue and a log that mix what real ones mix, drawn from a seed."""

import itertools
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

T = TypeVar("T")

# The words of the titles under each tag.
THEMES = {
    "crime": ["murder", "alibi", "inspector", "harbour", "witness", "poison"],
    "thé": ["jardin", "théière", "été", "feuille", "matin", "crème"],
    "космос": ["звезда", "орбита", "планета", "полёт", "комета", "луна"],
    "料理": ["家庭料理", "和食入門", "料理の本", "野菜料理", "和食の味", "朝ごはん"],
    "sea": ["voyage", "island", "captain", "storm", "whale", "lighthouse"],
}
ID_SPELLINGS = ["i{}", "{}", "978014{:07}", "{:04}", "é {}, ü", "sku-" + "long-" * 27 + "{}"]
FEEDBACK = ["none", "none", "stars", "half stars", "tens", "thumbs", "plays", "returns", "words"]
FEEDBACK += ["length of play"]
TIMES = ["none", "none", "positions", "seconds", "milliseconds", "iso", "days", "day first"]
START, DAY = 1_700_000_000, 86_400
WILD_TIMES = [0, DAY, 4_070_908_800]  # 1970 and 2099


def pick(random: Random, weights: dict[T, float]) -> T:
    return random.choices(list(weights), list(weights.values()))[0]


@dataclass
class Item:
    id: str
    theme: str
    title: str
    author: str
    tags: list[str]
    series: str
    volume: int | None
    sold: int
    boost: str
    is_listed: bool


@dataclass
class Event:
    user: str
    item: str
    time: int
    position: int
    liking: float
    """From 0, a rejection, to 1."""
    count: int = 1


@dataclass
class Shop:
    items: list[Item]
    feedback: str
    times: str
    events: list[Event] = field(default_factory=list)
    dud: str | None = None
    """An item that everyone who had it rejected."""

    @property
    def has_ratings(self) -> bool:
        return self.feedback in ("stars", "half stars", "tens")

    def people(self, least_liking: float = 0) -> Counter[str]:
        """How many people had each item, and liked it at least this much every time."""
        worst: dict[tuple[str, str], float] = {}
        for event in self.events:
            pair = event.user, event.item
            worst[pair] = min(worst.get(pair, 1), event.liking if event.count > 0 else 0)
        return Counter(item for (_, item), liking in worst.items() if liking >= least_liking)

    def fans(self) -> Counter[str]:
        """How many people liked each item beyond doubt, on any scale."""
        return self.people(0 if self.feedback in ("none", "plays") else 0.8)


def draw_shop(seed: int) -> Shop:
    random = Random(f"shop {seed}")
    sizes = {(3, 8): 25, (9, 40): 62, (41, 150): 11, (151, 600): 1.7, (601, 3000): 0.3}
    users = random.randint(*pick(random, sizes))
    count = random.randint(4, pick(random, {12: 30, 40: 55, 90 + users // 3: 14.5, 1500: 0.5}))
    spelling = pick(random, dict(zip(ID_SPELLINGS, [4, 3, 1, 1, 1, 0.3], strict=True)))
    shop = Shop(draw_items(random, count, spelling), random.choice(FEEDBACK), random.choice(TIMES))

    # The last items are new: only the catalogue has them.
    stock = shop.items[: max(3, round(count * random.choice([1, 0.9, 0.5])))]
    if shop.feedback not in ("none", "plays", "returns") and random.random() < 0.5:
        shop.dud = stock[1].id
    tail = random.choice([0, 0.7, 1.3])
    weights = {
        theme: list(
            itertools.accumulate(
                (8 if item.theme == theme else 1) / rank**tail for rank, item in enumerate(stock, 1)
            )
        )
        for theme in THEMES
    }
    usual, span = random.choice([2, 4, 8, 14]), random.choice([4, 180, 2000]) * DAY
    same_step, again = random.choice([0, 0, 0.3, 0.8]), random.choice([0, 0, 0.3])
    for number in range(users):
        length = pick(random, {1: 8, 2: 8, random.randint(2, 2 * usual): 83, 20 * usual: 1})
        had = random.choices(stock, cum_weights=weights[random.choice(list(THEMES))], k=length)
        time, position = START + random.randrange(span), 1
        for place, item in enumerate(had):
            if place and random.random() < again:
                item = random.choice(had[:place])
            if place and random.random() >= same_step:
                time, position = time + random.randint(1, span // 20), position + 1
            liking = 0 if item.id == shop.dud else pick(random, {1: 5, 0.8: 3, 0.5: 1, 0.1: 1})
            event = Event(f"person-{number}", item.id, time, position, liking)
            shop.events += counted(random, shop.feedback, event)
    if random.random() < 0.2:
        for event in random.choices(shop.events, k=random.randint(1, 3)):
            event.time = random.choice(WILD_TIMES)
    if random.random() < 0.5:
        shop.events.sort(key=lambda event: event.time)
    return shop


def counted(random: Random, feedback: str, event: Event) -> list[Event]:
    """The event with its count, and any return that follows it."""
    if feedback == "plays":
        event.count = min(int(random.paretovariate(0.7)), 100_000)
    elif feedback == "returns":
        event.liking, event.count = 1, random.choice([1, 1, 2, 12])
        if random.random() < 0.1:
            later = event.time + DAY, event.position + 1
            return [event, Event(event.user, event.item, *later, 0, -event.count)]
    return [event]


def draw_items(random: Random, count: int, spelling: str) -> list[Item]:
    listed, boosted = random.choice([1, 1, 0.8]), random.choice([0.1, 0.3])
    items, volumes = [], Counter[str]()
    for number in range(1, count + 1):
        theme = random.choice(list(THEMES))
        tag = random.choice([theme, theme, theme.upper(), unicodedata.normalize("NFD", theme)])
        series = f"{theme} saga {random.randint(1, 1 + count // 20)}" * (random.random() < 0.4)
        volumes[series] += 1
        item = Item(
            id=spelling.format(number),
            theme=theme,
            title=" ".join(random.sample(THEMES[theme], random.randint(1, 3))),
            author=f"{THEMES[theme][0]}son {random.choice('ABC')}.",
            tags=[tag] * (random.random() < 0.9) + ["gift"] * (random.random() < 0.3),
            series=series,
            volume=volumes[series] if series else None,
            sold=int(random.uniform(0, 2000) / number),
            boost=random.choice(["ban", "ban", "1", "-2"]) * (random.random() < boosted),
            is_listed=number <= 3 or random.random() < listed,
        )
        items.append(item)
    return items

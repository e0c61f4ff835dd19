"""Options that can be combined, as Python's keywords and as the command's words."""

from random import Random
from typing import Any

from shops import Shop, pick
from tables import CONTAINERS, Table

Options = dict[str, Any]

# What `quantise` and `--from` must be given again.
OF_THE_CATALOGUE = {"items", "item_vectors", "titles", "label"}
OF_THE_CATALOGUE |= {f"{role}_column" for role in ("group", "order", "boost", "popularity")}
LIST_MODELS = {"auto": 8, "sequence": 5, "cdae": 5, "ddfl": 0.3, "mefl": 0.3, "mafl": 0.3}
RATING_MODELS = {"autorec-item": 3, "autorec-user": 2}


def draw_options(shop: Shop, catalogue: Table, seed: int) -> Options:
    """The options of `train`, with the log's file under `log`."""
    options: Options = {}

    def maybe(chance: float, name: str, *values: object) -> bool:
        # Each option has draws of its own, so that adding one leaves the rest of a seed as it was.
        random = Random(f"{name} {seed}")
        if is_given := random.random() < chance:
            options[name] = random.choice(values)
        return is_given

    has_log = maybe(0.88, "log", *(f"log.{ending}" for ending in CONTAINERS))
    if maybe(0.5 if has_log else 1, "items", *(f"items.{ending}" for ending in CONTAINERS)):
        maybe(0.3 * ("title" in catalogue), "titles", True)
        maybe(0.6 * ("boost" in catalogue), "boost_column", "boost")
        maybe(0.4 * ("sold" in catalogue), "popularity_column", "sold")
        if maybe(0.5 * ("series" in catalogue), "group_column", "series"):
            maybe(0.6 * ("volume" in catalogue), "order_column", "volume")
        maybe(0.15, "item_vectors", "vectors.csv", "vectors.parquet")
    # Otherwise the reader has to ask.
    if has_log and shop.feedback == "words" and maybe(0.6, "event_column", "event_type"):
        options.update(likes=["purchase", "cart"], dislikes=["return"])
    if has_log and shop.feedback == "length of play" and maybe(0.6, "rating_column", "ms_played"):
        options.update(like_from=30_000)

    maybe(0.3, "flash", "1K", "3K", "8K", "64K", "1M")
    maybe(0.1, "ram", "2K", "3K", "16K")
    maybe(0.1, "label", "1.0", 'été\'s "best"')
    maybe(0.25, "bits", 4, 8)
    maybe(0.2, "index", True, True, False)
    if has_log and maybe(0.04, "epsilon", 8, 100):
        return options
    maybe(0.1, "max_items", 3, 10, 30)
    maybe(0.2 * has_log, "min_users", 1, 2, 5)

    models = LIST_MODELS | (RATING_MODELS if shop.has_ratings else {})
    model = pick(Random(f"model {seed}"), models) if has_log else "auto"
    maybe(0.3 * (has_log and shop.has_ratings and model == "auto"), "goal", "ratings")
    # A model of ratings takes bans, and refuses boosts.
    if ("goal" in options or model in RATING_MODELS) and {"1", "-2"} & {
        *catalogue.get("boost", ())
    }:
        options.pop("boost_column", None)
    if model == "auto":
        maybe(0.8 * has_log, "effort", "low")
        maybe(0.5 * has_log, "max_exposure", 1, 1, 0.3, 0.05)
        maybe(0.15, "max_instructions", 3000, 20_000, 200_000)
        maybe(1 if "goal" in options else 0.7 * has_log, "epochs", 1, 3)
        return options

    options["model"] = model
    maybe(0.1, "seed", 7)
    maybe(0.15, "user_noise", 0.1, 1)
    maybe(0.05, "max_exposure", 1, 0.5)
    maybe(0.9, "hidden", 1, 4, 8, 17, 40)
    if model in ("sequence", "cdae"):
        maybe(0.4, "links", 0, 5, 500)
        maybe(0.3 * ("items" in options), "text_links", 5, 500)
        if maybe(0.25, "counted", True):
            return options
    maybe(0.08 * (model == "cdae"), "keep_users", True)
    maybe(0.97 if model in ("sequence", "cdae") else 1, "epochs", 1, 2, 5)
    return options


def as_words(options: Options) -> list[str]:
    words = [options["log"]] if "log" in options else []
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if name == "log":
            continue
        if isinstance(value, bool):
            words.append(flag if value else f"{flag}=false")
        else:
            words += [f"{flag}={each}" for each in (value if isinstance(value, list) else [value])]
    return words


def from_words(words: list[str]) -> Options:
    """Reads back the words after `pocketrec train`."""
    texts: dict[str, list[str]] = {"log": []}
    name = "log"
    for word in words:
        if word == "-o" or word.startswith("--"):
            flag, _, word = word.replace("-o", "--output", word == "-o").partition("=")
            name = flag[2:].replace("-", "_")
            texts.setdefault(name, [])
        texts[name] += [word] * bool(word)
    options: Options = {}
    for name, values in texts.items():
        if name in ("likes", "dislikes"):
            options[name] = ",".join(values).split(",")
        elif len(values) > 1:
            options[name] = [typed(name, value) for value in values]
        elif values or name != "log":
            options[name] = typed(name, values[0]) if values else True
    return options


def typed(name: str, text: str) -> object:
    if name != "label":
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                pass
    return {"true": True, "false": False}.get(text, text)

"""Each call's keywords, for editors and type checkers. `docs/options.md` says what they mean.

Generated from the options' declarations by tests/cli/generated.rs.
"""

# fmt: off

from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

from ._frames import Data, Path

Id: TypeAlias = str | SupportsIndex


class _Filters(TypedDict, total=False):
    tag: str | float | Iterable[str | float] | None
    any_tag: str | float | Iterable[str | float] | None
    without_tag: str | float | Iterable[str | float] | None
    only: Id | Iterable[Id] | None
    exclude: Id | Iterable[Id] | None
    only_in: Data | None
    exclude_in: Data | None


class _Shaping(TypedDict, total=False):
    novelty: float | None
    most_per_group: int | None
    boost: Mapping[Any, float | Literal["ban"]] | None
    ignored: Id | Iterable[Id] | None


class _ReadingLogs(TypedDict, total=False):
    layout: Literal["events", "baskets", "sequences", "matrix"] | None
    user_column: str | int | None
    item_column: str | int | None
    rating_column: str | int | None
    count_column: str | int | None
    time_column: str | int | None
    event_column: str | int | None
    likes: str | float | Iterable[str | float] | None
    dislikes: str | float | Iterable[str | float] | None
    ignore_column: str | int | Iterable[str | int] | None
    unrated: str | float | Iterable[str | float] | None
    exact_ids: bool
    zero: Literal["rating", "unrated"] | None
    date_order: Literal["day-first", "month-first"] | None
    time_format: str | None
    header: bool | None
    separator: str | None
    skip_rows: int | None
    table: str | None
    encoding: str | None


class _General(TypedDict, total=False):
    threads: int | None


class _Training(TypedDict, total=False):
    model: Literal["auto", "cdae", "sequence", "autorec-item", "autorec-user", "mefl", "mafl", "ddfl"] | None
    goal: Literal["lists", "ratings"] | None
    effort: Literal["low", "normal", "high"] | None
    min_users: int | None
    max_exposure: float | None
    epsilon: float | None
    delta: float | None
    max_items: int | None
    like_from: float | None


class _TheFile(TypedDict, total=False):
    flash: str | int | None
    ram: str | int | None
    max_instructions: int | None
    label: str | None
    titles: bool
    item_vectors: Any | None


class _ReadingTheCatalogue(TypedDict, total=False):
    items: Data | None
    id_column: str | int | None
    title_column: str | int | None
    tag_columns: str | int | Iterable[str | int] | None
    filter_tags: str | float | Iterable[str | float] | None
    group_column: str | int | None
    order_column: str | int | None
    boost_column: str | int | None
    popularity_column: str | int | None
    items_header: bool | None
    items_separator: str | None
    items_skip_rows: int | None
    items_table: str | None
    items_encoding: str | None


class _ModelSettings(TypedDict, total=False):
    preset: Literal["paper"] | None
    hidden: int | None
    bits: Literal[8, 4] | None
    index: bool | None
    epochs: int | None
    seed: int | None
    optimiser: Literal["adam", "adagrad", "rprop"] | None
    learning_rate: float | None
    batch: int | None
    decay: float | None
    l2: float | None
    user_noise: float | None
    keep_users: bool | None
    hidden_activation: Literal["identity", "sigmoid", "tanh"] | None
    output_activation: Literal["identity", "sigmoid", "tanh"] | None
    objective: Literal["pointwise", "pairwise"] | None
    loss: Literal["square", "logistic", "hinge"] | None
    tied: bool | None
    noise: Literal["mask", "gaussian"] | None
    corruption: float | None
    unit_length: bool | None
    links: int | None
    link_gain: float | None
    text_links: int | None
    counted: bool | None
    smooth_below: int | None
    negatives: int | None
    pool: int | None
    fading: float | Iterable[float] | str | None
    gated_units: int | None
    query_length: float | None
    dropout: float | None
    words: bool | None
    trend: bool | None
    components: int | None
    depth: int | None
    alpha: float | None
    distance: Literal["scalar", "vector"] | None
    metric_layers: float | Iterable[float] | str | None
    matcher_layers: float | Iterable[float] | str | None
    matcher_width: int | None
    head_layers: float | Iterable[float] | str | None
    pretrain: bool | None


class _Judging(TypedDict, total=False):
    candidates: Data | None
    repeats: bool
    replay: bool
    novelty: float | None


class OwnerKeywords(_Filters, _Shaping, _ReadingLogs, total=False):
    repeats: bool
    full_scan: bool


class ListKeywords(_Filters, _Shaping, _ReadingLogs, total=False):
    pass


class SplitKeywords(_ReadingLogs, _General, total=False):
    output: Path | None
    force: bool
    by: Literal["users", "date", "last", "random"] | None
    holdout: float | None
    date: object | None
    seed: int | None


class TrainKeywords(_ReadingLogs, _General, _Training, _TheFile, _ReadingTheCatalogue, _ModelSettings, total=False):
    output: Path | None
    report: Path | None
    checkpoint: Path | None
    force: bool


class QuantiseKeywords(_General, _TheFile, _ReadingTheCatalogue, total=False):
    output: Path | None
    force: bool
    bits: Literal[8, 4] | None
    index: bool | None
    keep_users: bool | None


class RecommendKeywords(_Filters, _Shaping, _ReadingLogs, _General, _ReadingTheCatalogue, total=False):
    candidates: Data | None
    repeats: bool
    full_scan: bool


class PredictKeywords(_ReadingLogs, _General, total=False):
    pass


class HomeKeywords(_Filters, _Shaping, _ReadingLogs, _General, _ReadingTheCatalogue, total=False):
    state: Data | None
    shelves: Literal["for-you", "because", "series", "again", "new", "basket"] | Iterable[Literal["for-you", "because", "series", "again", "new", "basket"]] | None
    page: int | None
    visit: int | None
    repeats: bool


class EvaluateKeywords(_ReadingLogs, _General, _Judging, total=False):
    at: int | Iterable[int] | None


class CompareKeywords(_ReadingLogs, _General, _Judging, total=False):
    tolerance: float | None
    max_lost: float | None
    same_firmware: bool


class AuditKeywords(_ReadingLogs, _General, _Training, _TheFile, _ReadingTheCatalogue, _ModelSettings, total=False):
    control: bool

"""The same rows give the command's bytes, whatever holds them."""

import decimal
import uuid

import numpy as np
import pandas as pd
import pocketrec
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
import scipy.sparse
from conftest import command_bytes, quick_bytes


def in_pieces(log):
    table = pa.Table.from_pandas(log)
    return pa.concat_tables([table[:7], table[7:7], table[7:1001], table[1001:]])


def mixed(log):
    items = [item if at % 2 else str(item) for at, item in enumerate(log["item"])]
    return log.assign(item=pd.Series(items, dtype=object))


FORMS = {
    "pandas": lambda log: log,
    "shuffled": lambda log: log.sample(frac=1, random_state=1),
    "text": lambda log: log.astype(str),
    "objects": lambda log: log.astype(object),
    "mixed objects": mixed,
    "float ids": lambda log: log.astype({"user": float, "item": "float32"}),
    "narrow": lambda log: log.astype({"user": "uint16", "item": "Int32", "rating": "float16"}),
    "categories": lambda log: log.astype({"user": "category", "item": "category"}),
    "decimals": lambda log: log.assign(rating=log["rating"].map(decimal.Decimal)),
    "time zone": lambda log: log.assign(
        time=log["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").dt.as_unit("ns")
    ),
    "periods": lambda log: log.assign(time=log["time"].dt.to_period("s")),
    "index": lambda log: log.set_index(["user", "item"]),
    "index and column": lambda log: log.set_index("user", drop=False),
    "no header": lambda log: log.set_axis(range(4), axis="columns"),
    "two frames": lambda log: [log[:1000], pl.from_pandas(log[1000:])],
    "polars": pl.from_pandas,
    "polars, lazy": lambda log: pl.from_pandas(log).lazy(),
    "polars categories": lambda log: pl.from_pandas(log).with_columns(
        pl.col("user").cast(pl.String), pl.col("item").cast(pl.String).cast(pl.Categorical)
    ),
    "polars' own types": lambda log: pl.from_pandas(log).with_columns(
        pl.col("user").cast(pl.Int128),
        item=pl.Series(log["item"].tolist(), dtype=pl.Object),
        remark=None,
    ),
    "arrow": in_pieces,
    "arrow reader": lambda log: in_pieces(log).to_reader(),
}


@pytest.fixture(scope="module")
def expected(log, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("command"))
        log.to_csv("log.csv", index=False)
        return command_bytes("log.csv")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_log_gives_the_commands_bytes(form, log, expected):
    assert quick_bytes(FORMS[form](log)) == expected


def test_paths_and_threads_change_nothing(log, expected, tmp_path):
    log.to_parquet("log.parquet")
    assert quick_bytes("log.parquet", threads=1) == expected
    assert quick_bytes(tmp_path / "log.parquet", threads=3) == expected
    assert quick_bytes(log, seed=1) != expected


def test_missing_values_are_empty_fields(log):
    holed = log.astype({"user": float})
    for offset, column in enumerate(["user", "rating", "time"]):
        holed.loc[offset::50, column] = None
    holed.astype({"user": "Int64"}).to_csv("log.csv", index=False)
    assert quick_bytes(holed) == quick_bytes(pl.from_pandas(holed)) == command_bytes("log.csv")


def test_nested_columns_and_uuids_are_read_as_in_parquet(log):
    ids = pa.array([uuid.UUID(int=item**9).bytes for item in log["item"]], pa.uuid())
    who = pa.StructArray.from_arrays([pa.array(log["user"])], names=["id"])
    table = pa.table({"who": who, "item": ids})[5:]
    pa.parquet.write_table(table, "log.parquet")
    found = quick_bytes(table, user_column="who.id")
    assert found == command_bytes("log.parquet", "--user-column", "who.id")
    assert str(uuid.UUID(int=100**9)) in pocketrec.load(found).ids


def test_baskets_and_pivot_tables(log):
    baskets = log.groupby("user")["item"].agg(list).rename("items")
    baskets.to_frame().to_parquet("baskets.parquet")
    expected = command_bytes("baskets.parquet", "--layout", "baskets")
    assert quick_bytes(baskets, layout="baskets") == expected
    assert quick_bytes(pl.read_parquet("baskets.parquet"), layout="baskets") == expected

    pivot = log.pivot(index="user", columns="item", values="rating")
    assert quick_bytes(pivot, layout="matrix") == quick_bytes(log.drop(columns="time"))


@pytest.mark.parametrize("kind", [scipy.sparse.coo_array, scipy.sparse.csc_matrix])
def test_a_sparse_matrix_is_its_row_column_and_value(kind, log):
    cells = pd.DataFrame({"user": log["user"], "item": log["item"], "value": log["rating"]})
    cells.to_csv("rated.csv", index=False)
    cells[["user", "item"]].to_csv("plain.csv", index=False)
    # One cell holds a stored zero, which is no event.
    places = np.append(log["user"], 1000), np.append(log["item"], 7)
    for values, name in [(log["rating"], "rated.csv"), (np.ones(len(log), bool), "plain.csv")]:
        matrix = kind((np.append(values, False), places))
        assert quick_bytes(matrix) == command_bytes(name)
        assert matrix.nnz == len(log) + 1


def test_a_catalogue_may_be_a_frame(log, catalogue, saved):
    expected = command_bytes("log.csv", "--items", "items.csv", "--titles", "--label", "1.0")
    listed = pl.from_pandas(catalogue).with_columns(pl.col("tags").str.split(","))
    for items in [catalogue, catalogue.set_index("item"), listed]:
        assert quick_bytes(log, items=items, titles=True, label="1.0") == expected


def test_polars_own_types_may_be_nested_in_a_column_that_is_not_used(log, expected):
    extra = pl.struct(
        note=pl.lit(None), big=pl.lit(1, pl.Int128), notes=pl.concat_list(pl.lit(None))
    )
    assert quick_bytes(pl.from_pandas(log).with_columns(extra=extra)) == expected


def test_vectors_may_be_an_array_a_frame_or_a_file(catalogue):
    vectors = np.random.default_rng(0).normal(size=(len(catalogue), 6)).astype("float32")
    np.save("vectors.npy", vectors)
    frame = pd.DataFrame(vectors).assign(item=catalogue["item"].to_numpy())[::-1]
    forms = ["vectors.npy", vectors, frame, None]
    *same, without = [bytes(pocketrec.train(items=catalogue, item_vectors=form)) for form in forms]
    assert same[0] == same[1] == same[2] != without

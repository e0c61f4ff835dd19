"""Each call answers as its command does."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pocketrec
import polars as pl
import pyarrow as pa
import pytest
from conftest import QUICK, command, command_bytes, command_frame, command_json, quick_bytes
from pandas.testing import assert_frame_equal
from pocketrec import Interaction

pytestmark = pytest.mark.usefixtures("saved")
MODEL = "model.pocketrec"
FIRST_TEN = ",".join(map(str, range(100, 110)))
WHOLE_IDS = {"user": "int64", "item": "int64"}


def tuples(frame, *more):
    return list(zip(*(frame[name].tolist() for name in ["item", "score", *more]), strict=True))


def test_one_history(model):
    expected = tuples(command_frame("recommend", MODEL, "--history", "101,105", "-n", 5))
    assert len(expected) == 5
    for history in [["101", "105"], (101, 105), np.array([101.0, 105.0]), pd.Series([101, 105])]:
        assert model.recommend(history, n=5) == expected

    rated = tuples(command_frame("recommend", MODEL, "--history", "101=5,120=1"))
    assert model.recommend({"101": 5, "120": 1}) == model.recommend([(101, 5), (120, 1)]) == rated
    assert rated != model.recommend([101, 120])


def test_steps_counts_and_dislikes(log):
    ordered = pocketrec.train(log, model="sequence", hidden=8, epochs=2)
    ordered.save("ordered")
    history = [101, Interaction(140, same_step=True), Interaction(120, times=3), (122, 5)]
    history.append(Interaction(121, not_interested=True))
    expected = command_frame("recommend", "ordered", "--history", "101,+140,120*3,122=5,121=no")
    assert ordered.recommend(history) == tuples(expected)
    assert ordered.recommend([101, 140]) != ordered.recommend(history[:2])


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"tag": "shelf-2"}, ["--tag", "shelf-2"]),
        ({"any_tag": ["shelf-1", "shelf-2"]}, ["--any-tag", "shelf-1", "--any-tag", "shelf-2"]),
        ({"without_tag": "shelf-0"}, ["--without-tag", "shelf-0"]),
        ({"novelty": 5}, ["--novelty", 5]),
        ({"most_per_group": 1}, ["--most-per-group", 1]),
        ({"boost": {150: 50, "102": "ban"}}, ["--boost", "150=50,102=ban"]),
        (
            {"ignored": [*range(100, 115)] * 2},
            ["--ignored", ",".join(map(str, [*range(100, 115)] * 2))],
        ),
        ({"only": {110, 150}}, ["--only", "110,150"]),
        ({"only_in": pd.Series([110, 150], name="item")}, ["--only", "110,150"]),
        ({"exclude_in": pd.Series(range(100, 110), name="item")}, ["--exclude", FIRST_TEN]),
        ({"exclude": range(100, 110)}, ["--exclude", FIRST_TEN]),
    ],
)
def test_filters_and_shaping(model, keywords, flags):
    found = model.recommend([101], **keywords)
    assert found == tuples(command_frame("recommend", MODEL, "--history", 101, *flags))
    assert found != model.recommend([101])
    assert model.similar(101, **keywords) == tuples(command_frame("similar", MODEL, 101, *flags))
    starters = command_frame("recommend", MODEL, "--starters", *flags)
    assert model.starters(**keywords) == tuples(starters)


def test_reasons_and_repeats(model):
    flags = ["--history", "101,131", "--because", "--repeats", "-n", 60]
    expected = command_frame("recommend", MODEL, *flags).astype({"because": object})
    expected = expected.where(expected.notna(), None)
    assert model.recommend([101, 131], 60, because=True, repeats=True) == tuples(
        expected, "because"
    )


def test_a_batch_comes_back_in_the_kind_of_frame_that_went_in(model, log, catalogue):
    expected = command_frame("recommend", MODEL, "--histories", "log.csv", "-n", 3)
    assert_frame_equal(model.recommend(histories=log, n=3), expected.astype(WHOLE_IDS))
    for histories, kind, types in [
        (pl.from_pandas(log), pl.DataFrame, WHOLE_IDS),
        ("log.csv", pa.Table, {}),
    ]:
        found = model.recommend(histories=histories, n=3)
        assert isinstance(found, kind)
        assert_frame_equal(found.to_pandas(), expected.astype(types))

    candidates = log[["user"]].assign(item=np.roll(log["item"], 500))
    candidates.to_csv("candidates.csv", index=False)
    flags = ["--histories", "log.csv", "--candidates", "candidates.csv", "--items", "items.csv"]
    found = model.recommend(histories=log, candidates=candidates, items=catalogue)
    assert_frame_equal(found, command_frame("recommend", MODEL, *flags).astype(WHOLE_IDS))


def test_predictions_keep_the_pairs_order(model, log):
    pairs = pd.DataFrame({"user": [1003, 1001, 1003, 7], "item": [101, 102, 999, 101]})
    pairs.to_csv("pairs.csv", index=False)
    expected = command_frame("predict", MODEL, "--histories", "log.csv", "--pairs", "pairs.csv")
    assert_frame_equal(model.predict(log, pairs), expected.astype(WHOLE_IDS))
    assert expected["score"].isna().tolist() == [False, False, True, False]

    gaps = pd.DataFrame({"user": [1003, None, 1003], "item": [None, 102, 102]}, dtype="Int64")
    found = model.predict(log, gaps)
    assert_frame_equal(found[["user", "item"]], gaps)
    assert found["score"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"by": "users", "seed": 3}, ["--by", "users", "--seed", 3]),
        ({"date": pd.Timestamp("2024-04-01")}, ["--date", "2024-04-01"]),
    ],
)
def test_split_train_evaluate_and_compare(model, log, keywords, flags):
    train, history, truth = pocketrec.split(log, **keywords)
    command("split", "log.csv", *flags)
    assert len(truth) == len(pd.read_csv("truth.csv"))
    trial = pocketrec.load(quick_bytes(train))
    assert bytes(trial) == command_bytes("train.csv")

    logs = ["--histories", "history.csv", "--truth", "truth.csv"]
    expected = command_json("evaluate", "command.pocketrec", *logs, "--at", 5)
    assert trial.evaluate(history, truth, at=5) == expected
    found = pocketrec.compare(model, trial, history, truth)
    expected = command_json("compare", MODEL, "command.pocketrec", *logs)
    assert "lacks the tag" in found.pop("reason") and "lacks the tag" in expected.pop("reason")
    assert found == expected
    assert found["regression"], "the new model has lost the tags"
    assert not pocketrec.compare(model, model, history, truth)["regression"]


def test_counts_and_event_words_survive_a_split(log):
    events = log[["user", "item"]].assign(
        event=np.where(log["rating"] > 3, "purchase", "skip"), quantity=log.index % 3 + 1
    )
    events.to_csv("events.csv", index=False)
    command("split", "events.csv", "--event-column", "event", "--dislikes", "skip")
    parts = pocketrec.split(events, event_column="event", dislikes=["skip"])
    assert quick_bytes(parts.train) == command_bytes("train.csv")


def test_the_file(model):
    assert Path(MODEL).read_bytes() == bytes(model) == bytes(pickle.loads(pickle.dumps(model)))
    loaded = pocketrec.load(Path(MODEL))
    assert loaded.inspect() == command_json("inspect", MODEL)
    assert (len(loaded.ids), loaded.title(103)) == (60, "<b>Book</b> 3")
    assert "cdae, 60 items" in repr(loaded)


@pytest.mark.parametrize(("language", "name"), [("c", "m.h"), ("c", "m.c"), ("rust", "m.rs")])
def test_export(model, language, name):
    ours, theirs = Path("ours"), Path("theirs")
    ours.mkdir(), theirs.mkdir()
    model.export(ours / name, language=language, name="shelf")
    command("export", MODEL, "--as", language, "--name", "shelf", "-o", theirs / name)
    files = [{path.name: path.read_text() for path in own.iterdir()} for own in [ours, theirs]]
    assert name in files[0] and files[0] == files[1]


def test_checkpoints(log):
    first = pocketrec.train(log, **QUICK)
    first.checkpoint.save("floats")
    command("quantise", "floats", "-o", "small", "--bits", 4, "--index")
    small = pocketrec.quantise(first.checkpoint, bits=4, index=True)
    assert bytes(small) == Path("small").read_bytes()
    command("train", "log.csv", "-o", "next", "--from", "floats")
    for start in [first.checkpoint, "floats"]:
        assert bytes(pocketrec.train(log, from_=start)) == Path("next").read_bytes()


def test_a_search_gives_the_commands_model_and_says_how_to_repeat_it(log):
    found = pocketrec.train(log, flash="8K", effort="low")
    summary = command_json("train", "log.csv", "-o", "best", "--flash", "8K", "--effort", "low")
    assert bytes(found) == Path("best").read_bytes()
    assert found.summary["quantised"] == summary["quantised"]
    assert bytes(pocketrec.train(log, **found.settings)) == bytes(found)


def test_settings_keep_every_keyword_that_shaped_the_model(log, catalogue):
    renamed = log.rename(columns={"user": "who"})
    keywords = {"min_users": 1, "max_items": 50, "like_from": 4.5, "user_column": "who"}
    keywords |= {"titles": True, "group_column": "tags", "index": False, "learning_rate": 0.03}
    first = pocketrec.train(renamed, items=catalogue, **keywords, **QUICK)
    assert bytes(pocketrec.train(renamed, items=catalogue, **first.settings)) == bytes(first)
    assert first.settings["hidden"] == 8 and first.settings["learning_rate"] == 0.03


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float64", "str"])
def test_ids_come_back_in_the_type_that_came_in(model, log, dtype):
    typed = log.astype({"user": dtype, "item": dtype})
    lists = model.recommend(histories=typed, n=2, because=True)
    scored = model.predict(typed, typed[["user", "item"]])
    for frame in [lists, scored, *pocketrec.split(typed)]:
        assert list(frame.dtypes[["user", "item"]]) == list(typed.dtypes[["user", "item"]])
    assert len(lists.dropna().merge(typed, left_on=["user", "because"], right_on=["user", "item"]))


def test_an_id_that_is_no_number_keeps_its_column_text(log):
    ids = log["item"].astype(str).replace("100", "0100")
    model = pocketrec.train(log.assign(item=ids), exact_ids=True, **QUICK)
    lists = model.recommend(histories=log[log["item"] > 100], n=60, exact_ids=True)
    assert lists["user"].dtype == "int64" and "0100" in set(lists["item"])


def test_a_list_of_ids_is_taken_word_for_word(log):
    odd = {100: 'a, "b"', 101: "'=c"}
    model = pocketrec.train(log.assign(item=log["item"].map(lambda n: odd.get(n, str(n)))), **QUICK)
    assert {id for id, _ in model.recommend([102], only=[odd[100]])} == {odd[100]}
    assert model.recommend([102], only=[]) == []


def test_the_home_screen_is_the_commands(model):
    history = [(101, 5), Interaction(131, times=2), Interaction(102, not_interested=True)]
    flags = ["--history", "101=5,131*2,102=no", "-n", 3, "--page", 2, "--without-tag", "shelf-3"]
    expected = command_json("home", MODEL, *flags, "--items", "items.csv")
    found = model.home(history, 3, page=2, without_tag="shelf-3", items="items.csv")
    assert found == expected and len({place["shelf"] for place in found}) > 1
    assert {place["shelf"] for place in model.home([101], shelves=["because"])} == {"because"}


def test_a_catalogue_is_enough(catalogue):
    command("train", "--items", "items.csv", "-o", "alone")
    alone = pocketrec.train(items=catalogue)
    assert bytes(alone) == Path("alone").read_bytes()
    assert bytes(pocketrec.train(items=catalogue, **alone.settings)) == bytes(alone)
    with pytest.raises(pocketrec.SettingError, match="give a log, or a catalogue with items="):
        pocketrec.train()

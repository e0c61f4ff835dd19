"""What is refused, and how it is said."""

import pickle
import typing
from pathlib import Path

import pandas as pd
import pocketrec
import pyarrow as pa
import pytest
from conftest import command, command_bytes, quick_bytes
from pocketrec import _keywords


def test_a_question_names_the_keyword_that_answers_it(log):
    dates = [f"0{1 + at % 9}/0{1 + at % 7}/2024" for at in range(len(log))]
    ambiguous = log.assign(time=dates)
    with pytest.raises(pocketrec.QuestionError, match='date_order="day-first"') as asked:
        quick_bytes(ambiguous)
    assert pickle.loads(pickle.dumps(asked.value)).keywords == ["date_order"]
    assert "--" not in str(asked.value)
    assert list(pickle.loads(pickle.dumps(asked.value)).answers) == ["date_order"]
    assert quick_bytes(ambiguous, **asked.value.answers)

    ambiguous.to_csv("log.csv", index=False)
    assert "--date-order day-first" in command("train", "log.csv", "-o", "m", check=False).stderr
    answered = quick_bytes(ambiguous, date_order="day-first")
    assert answered == command_bytes("log.csv", "--date-order", "day-first")


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"flahs": "8K"}, TypeError, "'flahs'"),
        ({"flash": "big"}, pocketrec.SettingError, 'flash= is "big"; expected a size'),
        ({"flash": 100}, pocketrec.BudgetError, r'would fit flash="\d+K"'),
        ({"model": "knn"}, pocketrec.SettingError, "expected auto or cdae"),
        ({"hidden": 1.5}, pocketrec.SettingError, 'hidden= is "1.5"; expected a whole number'),
        ({"depth": 3}, pocketrec.SettingError, 'depth= does not apply to model="cdae"'),
        ({"titles": True}, pocketrec.SettingError, "titles=True needs items="),
        ({"threads": 0}, pocketrec.SettingError, "threads="),
        ({"user_column": "who"}, pocketrec.SettingError, 'user_column="who" is no column'),
        ({"from_": "nowhere"}, OSError, "nowhere"),
        ({"items": {"a": 1}}, TypeError, "items is a dict"),
    ],
)
def test_bad_keywords(log, keywords, error, message):
    with pytest.raises(error, match=message):
        quick_bytes(log, **keywords)


def test_bad_frames(log):
    spoiled = log.astype({"rating": object})
    spoiled.loc[2000, "rating"] = "five"
    with pytest.raises(pocketrec.InputError, match=r'log, row 2001: column 3 \(rating\) is "five"'):
        quick_bytes(spoiled)
    with pytest.raises(pocketrec.InputError, match="no rows"):
        quick_bytes(log[:0])
    with pytest.raises(pocketrec.InputError, match="as a table"):
        quick_bytes(pa.chunked_array([[1, 2]]))

    def batches():
        yield from pa.Table.from_pandas(log).to_batches()
        raise ConnectionError("the database went away")

    with pytest.raises(pocketrec.FileError, match="the database went away"):
        quick_bytes(pa.RecordBatchReader.from_batches(pa.Schema.from_pandas(log), batches()))


def test_bad_questions(model, log):
    for history in ["101", log, None]:
        with pytest.raises(TypeError, match="histories="):
            model.recommend(history)
    with pytest.raises(pocketrec.SettingError, match="n="):
        model.recommend([101], n=-1)
    with pytest.raises(pocketrec.InputError, match="off the model's scale"):
        model.recommend({101: 11})
    with pytest.raises(pocketrec.InputError, match='no item "tea"'):
        model.similar("tea")
    with pytest.warns(pocketrec.RecommenderWarning, match="1 unknown id") as warned:
        assert model.recommend([101, "tea"]) == model.recommend([101])
    assert [warning.filename for warning in warned] == [__file__]


def test_no_file_of_another_kind_is_replaced(model):
    Path("log.csv").write_text("user,item\n" * 10)
    with pytest.raises(pocketrec.FormatError):
        pocketrec.load("log.csv")
    saves = [model.save, model.report.save, model.checkpoint.save]
    for save in [*saves, lambda path: model.export(path, language="rust")]:
        with pytest.raises(OSError, match="force=True"):
            save("log.csv")
    assert Path("log.csv").read_text() == "user,item\n" * 10
    model.save("log.csv", force=True)
    assert Path("log.csv").read_bytes() == bytes(model)


@pytest.mark.parametrize(
    "name", ["train", "audit", "quantise", "split", "recommend", "predict", "evaluate", "compare"]
)
def test_every_typed_keyword_is_taken(name, model):
    # Keywords are checked before anything is read, so each call gets as far as the empty frame.
    typed = typing.get_type_hints(getattr(_keywords, f"{name.title()}Keywords"))
    keywords, empty = dict.fromkeys(typed), pd.DataFrame({"user": [], "item": []})
    calls = {
        "train": lambda: pocketrec.train(empty, **keywords),
        "audit": lambda: pocketrec.audit(empty, **keywords),
        "quantise": lambda: pocketrec.quantise(model.checkpoint, **{**keywords, "items": empty}),
        "split": lambda: pocketrec.split(empty, **keywords),
        "recommend": lambda: model.recommend(histories=empty, **keywords),
        "predict": lambda: model.predict(empty, empty, **keywords),
        "evaluate": lambda: model.evaluate(empty, empty, **keywords),
        "compare": lambda: pocketrec.compare(model, model, empty, empty, **keywords),
    }
    with pytest.raises(pocketrec.InputError, match="no rows"):
        calls[name]()


def test_a_single_query_takes_its_typed_keywords(model):
    keywords = dict.fromkeys(typing.get_type_hints(_keywords.OwnerKeywords))
    assert model.recommend([101], **keywords) == model.recommend([101])
    keywords = dict.fromkeys(typing.get_type_hints(_keywords.ListKeywords))
    assert model.similar(101, **keywords) == model.similar(101)
    with pytest.raises(TypeError, match="'because'"):
        model.similar(101, because=True)

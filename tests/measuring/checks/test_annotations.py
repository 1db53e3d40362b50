"""Exports of labelling tools give the right curve, or a serious warning that names the option."""

import json

import numpy as np
import polars as pl
import pytest

import dataworth as dw
from support.commands import run, run_json
from support.curves import PRICE_FLAGS
from support.measuring import codes, customers, notice

ONCE = {"test_size": 0.3, "repeats": 1, "sizes": [1.0]}
FLAGS = ["--learner", "logistic", "--jobs", 1, "--test-size", 0.3, "--repeats", 1, "--train-sizes", "1.0"]


def tickets(items=60, annotations=1):
    """One word of each text gives its label."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["billing", "login"], items)
    texts = [" ".join([label, *(f"word{each}" for each in rng.integers(8, size=4))]) for label in labels]
    table = pl.DataFrame({"id": np.arange(items) + 1, "text": texts, "label": labels})
    return table[np.repeat(np.arange(items), annotations)]


def measured(table, target="label", **options):
    return dw.measure("logistic", table, target, **ONCE | options)


def by_command(saved, content, *flags):
    result = run("measure", saved(content), "--target", "label", *FLAGS, *flags)
    assert result.exit_code == 0, result.stderr
    return dw.read_curve(saved(result.stdout))


def serious(curve):
    return [each.code for each in curve.warnings if each.serious]


@pytest.mark.parametrize(
    ("columns", "named"),
    [
        ({"annotator": 1, "lead_time": 2.5}, "'annotator', 'lead_time'"),
        ({"_input_hash": 7, "_timestamp": 1, "meta.score": 0.5}, "'_input_hash', '_timestamp', 'meta'"),
        ({"entities.0.0": 0, "entities.0.1": 4, "entities.0.2": pl.lit("DATE")}, "'entities'"),
        ({"marks.0.start": 0, "marks.0.end": 4}, "'marks'"),
        ({"ner": pl.lit('[{"start": 0, "end": 4, "labels": ["DATE"]}]')}, "'ner'"),
    ],
    ids=["Label Studio", "Prodigy", "doccano", "records", "JSON in a cell"],
)
def test_the_columns_of_a_tool_are_warned_of(columns, named):
    found = notice(measured(tickets().drop("id").with_columns(**columns)), "annotation-columns")
    assert found.serious
    assert f"include {named}, which" in found.message
    assert "--feature text" in found.message


def test_of_a_batch_of_mturk_only_the_inputs_are_features():
    batch = tickets().select(HITId="id", Reward=0.05, **{"Input.text": "text", "Answer.topic": "label"})
    assert "'HITId', 'Reward', which" in notice(measured(batch, "Answer.topic"), "annotation-columns").message
    assert serious(measured(batch, "Answer.topic", drop=["HITId", "Reward"])) == []


def test_an_ordinary_table_may_have_a_lead_time_and_cancelled_orders():
    status = pl.Series(["cancelled", "completed"] * 100)
    assert codes(measured(customers().with_columns(lead_time=pl.int_range(200) / 3, status=status))) == []


@pytest.mark.parametrize("flags", [["--drop", "entities"], ["--feature", "TEXT"]])
def test_a_nested_field_is_left_out_whole(saved, flags):
    rows = tickets().drop("id").to_dicts()
    lines = [json.dumps(row | {"entities": [[0, 4, row["label"]]]}) for row in rows]
    curve = by_command(saved, "\n".join(lines), *flags)
    assert curve.warnings == ()
    assert curve.error.tolist() == measured(pl.DataFrame(rows)).error.tolist()


def test_several_annotations_of_an_item_are_warned_of_until_they_are_merged_or_grouped(saved):
    export = tickets(annotations=3).with_columns(annotator=pl.int_range(180) % 3)
    message = notice(measured(export, drop=["id", "annotator"]), "repeated-items").message
    assert "180 rows hold only 60 items" in message
    assert "--merge-by id" in message
    assert "--group id" in message
    assert "repeated-items" in serious(measured(export, groups="annotator", drop="id"))
    assert serious(measured(export, groups="id", drop="annotator")) == []
    merged = by_command(saved, export.write_csv(), "--merge-by", "id", "--feature", "text")
    assert (merged.owned, merged.warnings) == (60, ())


def test_annotations_of_items_without_a_text_are_warned_of_too():
    export = customers().with_row_index("task_id")[np.r_[:200, :30]].with_columns(annotator=1)
    assert "--merge-by task_id" in notice(measured(export, drop="annotator"), "repeated-items").message


def test_repeated_sentences_are_still_text():
    assert measured(tickets(annotations=3), groups="id").error.max() < 0.05


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("answer", "accept", "reject"),
        ("answer", "accept", "ignore"),
        ("AssignmentStatus", "Approved", "Rejected"),
    ],
)
def test_rejected_rows_are_warned_of_until_they_are_left_out(saved, column, good, bad):
    export = tickets().with_columns(pl.Series(column, [good, good, bad] * 20))
    message = notice(measured(export, drop=["id", column]), "rejected-labels").message
    assert "20 of 60 rows" in message
    assert f"--where {column}={good} " in message
    kept = by_command(saved, export.write_csv(), "--where", f"{column}={good}", "--feature", "text")
    assert (kept.owned, kept.warnings) == (40, ())


def test_a_skipped_row_is_no_class_but_a_rejected_one_may_be():
    export = tickets().select("text", answer=pl.Series(["accept", "reject", "ignore"] * 20))
    message = notice(measured(export, "answer"), "rejected-labels").message
    assert "--where answer=accept --where answer=reject " in message
    assert serious(measured(export.filter(pl.col("answer") != "ignore"), "answer")) == []


def test_a_set_of_labels_in_two_orders_is_warned_of():
    export = tickets().select("text", label=pl.Series(["a#b", "b#a", "a"] * 20))
    assert "'a#b' and 'b#a'" in notice(measured(export), "multi-label").message


def test_features_are_chosen_by_name():
    export = tickets().with_columns(annotator=1, lead_time=2.5)
    chosen = measured(export.to_pandas(), features="text")
    assert (chosen.error.tolist(), chosen.warnings) == (measured(export["text", "label"]).error.tolist(), ())
    with pytest.raises(dw.InputError, match="Did you mean 'text'"):
        measured(export, features=["txet"])


def test_the_index_of_pandas_may_still_be_dropped(saved):
    stored = tickets().drop("id").to_pandas().sample(frac=1, random_state=0).to_parquet()
    assert by_command(saved, stored, "--drop", "__index_level_0__").warnings == ()


def test_a_campaign_filters_and_merges_each_delivery(saved, tmp_path):
    def export(rows, spans):
        answers = pl.Series(["accept", "accept", "reject"] * (rows.height // 3)).gather(
            pl.int_range(rows.height, eager=True) // 2
        )
        records = rows.with_columns(answer=answers).to_dicts()
        return saved("\n".join(json.dumps(each | {"spans": [[0, 4, "A"]] * spans}) for each in records))

    rows, ledger = tickets(90, annotations=2), tmp_path / "ledger.db"
    flags = ["--feature", "text", "--where", "answer=accept", "--merge-by", "id", *FLAGS[:-1], "0.25,0.5,1.0"]
    started = run_json(
        "campaign", "start", ledger, export(rows[:120], 2), "--target", "label", *flags, *PRICE_FLAGS
    )
    assert started["owned"] == 40
    run_json("campaign", "add", ledger, export(rows[120:150], 3))
    run_json("campaign", "add", ledger, export(rows[150:], 1))
    plan = run_json("campaign", "next", ledger, "--dry-run")["plan"]
    assert plan["owned"] == 60
    assert {each["code"] for each in plan["warnings"]}.isdisjoint(["annotation-columns", "repeated-items"])


@pytest.mark.parametrize(
    ("column", "values", "code", "fix"),
    [
        ("annotated_by", ["ann", "bob"], "annotation-columns", "'annotated_by'"),
        ("Comments", ["unsure", None], "annotation-columns", "'Comments'"),
        ("Reject", ["spam", None], "rejected-labels", "--where Reject= "),
        ("last_action", ["rejected", "updated"], "rejected-labels", "--where last_action=updated"),
    ],
)
def test_other_marks_of_a_labelling_tool(column, values, code, fix):
    table = tickets().with_columns(pl.Series(column, values * 30))
    table = table.with_columns(WorkerId=1) if code == "rejected-labels" else table
    assert fix in notice(measured(table), code).message


def test_repeated_items_are_found_by_their_id_without_any_text():
    table = tickets(annotations=3).with_columns(size=pl.col("id") * 7 % 61, rater=np.arange(180) % 3)
    assert "--merge-by id" in notice(measured(table.drop("text")), "repeated-items").message

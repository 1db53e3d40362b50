"""The file: its format of every version, and files that are none of it."""

import hashlib
import io
import json
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import numpy as np
import polars as pl
import pytest

import dataworth as dw
from support.campaigns import FEE_PRICES, codes, curve_up_to, doubling, items, table


@pytest.fixture
def version_1(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("ledgers") / "version-1.db", tmp_path))


@pytest.fixture
def version_2(tmp_path):
    return Path(shutil.copy(Path(__file__).with_name("ledgers") / "version-2.db", tmp_path))


def execute(path, statement):
    with closing(sqlite3.connect(path)) as sql, sql:
        return sql.execute(statement).fetchall()


def test_version_1_opens_and_carries_on(version_1):
    campaign = dw.Campaign.open(version_1)
    status, history = campaign.status(), campaign.history()
    assert (status.stage, status.owned, status.spent, status.budget_left) == ("waiting", 200, 56.5, 883.5)
    assert status.terms.costs == dw.Costs(packs={50: 25, 200: 80}, per_order=10)
    assert (status.terms.goal, status.terms.sizes) == (dw.Goal(error=0.05, confidence=0.8), (260, 560, 960))
    assert [(each.size, each.delivered, each.is_open) for each in history.orders] == [
        (100, 100, False),
        (100, 0, True),
    ]
    assert [codes(each) for each in history.deliveries] == [[], [], ["late-delivery"]]
    assert history.orders[0].outcome.size == 160
    assert history.orders[0].outcome.expected is not None
    assert "Order 2: 100 examples for 60." in str(history)

    assert campaign.tell(table(100, seed=5)).paid == 60
    assert campaign.measure().owned == 300
    assert set(campaign.measure().eval_rows) == {50}


def test_version_1_is_upgraded_only_by_a_write_and_takes_a_pool(version_1):
    before, campaign = version_1.read_bytes(), dw.Campaign.open(version_1)
    campaign.history()
    assert version_1.read_bytes() == before
    campaign.close_order()
    campaign.add_pool(table(300, seed=9).drop("label"))
    campaign.change(supplier="crowd", costs=FEE_PRICES)
    order = dw.Campaign.open(version_1).ask()
    assert (order.number, order.supplier, order.pool_rows.size) == (3, "crowd", order.size)


def test_version_2_opens_and_carries_on(version_2):
    campaign, truth = dw.Campaign.open(version_2), items(400)
    status, history = campaign.status(), campaign.history()
    assert (status.stage, status.owned, status.spent, status.committed) == ("waiting", 135, 45.5, 4)
    assert status.pool == dw.PoolStatus(
        selector="margin", size=300, left=220, waiting=40, chosen=35, random=0, skipped=5
    )
    assert [(each.supplier, each.delivered) for each in history.orders] == [
        ("experts", 35),
        ("llm", 0),
        ("llm", 0),
    ]
    assert (history.corrections[0].before, history.corrections[0].after) == (("no", "no"), ("yes", "no"))
    assert campaign.data()[1][0] == "yes" != truth["label"][0]

    whole = pl.concat([truth[100:300], truth[250:]])
    assert campaign.tell(labels=whole["label"][status.open_order.pool_rows]).paid == 4
    assert "untrusted-labels" in codes(campaign.measure())


def test_version_2_has_every_kind_of_entry_and_its_fields_are_documented(version_2):
    page = (Path(__file__).parents[2] / "docs/reference/ledger.md").read_text()
    for kind, body in execute(version_2, "SELECT kind, body FROM entries"):
        rows = " ".join(line for line in page.splitlines() if line.startswith(f"| `{kind}` |"))
        assert [name for name in json.loads(body) if f"`{name}`" not in rows] == []
    assert execute(version_2, "SELECT count(DISTINCT kind) FROM entries") == [(10,)]


def test_the_documented_format_can_be_read_with_sqlite_json_and_parquet_alone(version_1):
    checksum, rows_held, paid = "", 0, 0
    for _, at, kind, body, stored, rows in execute(version_1, "SELECT * FROM entries ORDER BY position"):
        checksum = hashlib.sha256(f"{checksum}\n{at}\n{kind}\n{body}\n".encode() + (rows or b"")).hexdigest()
        assert checksum == stored
        paid += json.loads(body).get("paid", 0) * (-1 if kind == "withdrawal" else 1)
        rows_held += pl.read_parquet(io.BytesIO(rows)).height if kind == "delivery" else 0
    assert (rows_held, paid) == (200 + 30, 56.5)


def test_a_plain_campaign_has_the_entries_of_version_1(version_1, tmp_path):
    campaign = doubling(path := tmp_path / "new.db")
    campaign.ask()
    campaign.withdraw(campaign.tell(curve_up_to(1000), final=True).number)

    def layout(file):
        return {(kind, *json.loads(body)) for kind, body in execute(file, "SELECT kind, body FROM entries")}

    assert execute(path, "PRAGMA user_version") == [(2,)]
    assert layout(path) == layout(version_1), "a changed format needs a new version, and a file of it here"


def test_a_file_holds_what_memory_holds(tmp_path):
    curve = curve_up_to(800).replace(
        fit_seconds=[0.1, 0.2, 0.3, 1 / 3],
        split=[0, 0, 1, 1],
        class_counts={"é": 700, "b": 100},
        warnings=[dw.Notice("leak", "A leak.", serious=True)],
        failures=[dw.FailedFit(50, 0, "it broke")],
    )
    costs = dw.Costs(
        tiers={1: 0.5, 1000: 0.1}, tiering="all-units", per_error=5, predictions=1e5, min_order=7
    )
    dw.Campaign(costs, curve, ledger=(path := tmp_path / "ledger.db"), schedule=dw.Geometric(ratio=3))
    campaign = dw.Campaign.open(path)
    assert (campaign.status().curve, campaign.status().terms.costs) == (curve, costs)
    assert campaign.ask() == dw.Campaign.open(path).ask()
    assert campaign.ask().size == 1600
    assert [each.name for each in tmp_path.iterdir()] == ["ledger.db"]


def test_every_write_waits_until_it_is_on_the_disk(tmp_path, monkeypatch):
    settings = set()

    class Watched(sqlite3.Connection):
        def executemany(self, *arguments):
            settings.add(self.execute("PRAGMA synchronous").fetchone())
            settings.add(self.execute("PRAGMA fullfsync").fetchone())
            return super().executemany(*arguments)

    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Watched))
    doubling(tmp_path / "ledger.db").ask()
    assert settings == {(3,), (1,)}  # EXTRA, and on.


def test_sqlite_gets_the_path_as_it_is_and_no_host(tmp_path, monkeypatch):
    """SQLite refuses a URI with a host, which is what pathlib makes of a UNC path on Windows."""
    path, uris, connect = tmp_path / "a #1?mode=ro%20é.db", [], sqlite3.connect
    monkeypatch.setattr(Path, "as_uri", lambda self: f"file://server{self}")
    monkeypatch.setattr(
        sqlite3, "connect", lambda name, **options: uris.append(name) or connect(name, **options)
    )
    doubling(path)
    assert dw.Campaign.open(path).status().owned == 800
    parts = [urlsplit(uri) for uri in uris if uri != ":memory:"]
    assert {(each.netloc, unquote(each.path)) for each in parts} == {("", str(path))}
    assert list(tmp_path.iterdir()) == [path]


def foreign_database(path):
    path.unlink()
    execute(path, "CREATE TABLE entries (position)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 3"), "Upgrade dataworth"),
        (foreign_database, "not a ledger"),
        (lambda path: path.write_text("n,error\n100,0.3\n" * 50), "not a ledger"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b'"paid":12.5', b'"paid":92.5')),
            "checksum",
        ),
        (lambda path: execute(path, "DELETE FROM entries WHERE kind = 'closing'"), "checksum"),
        (lambda path: execute(path, "DROP TABLE entries"), "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_file_is_refused_and_left_untouched(version_1, spoil, message):
    spoil(version_1)
    before = version_1.read_bytes()
    with pytest.raises(dw.InputError, match=message):
        dw.Campaign.open(version_1)
    with pytest.raises(dw.InputError, match="left as it is"):
        doubling(version_1)
    assert version_1.read_bytes() == before
    assert list(version_1.parent.iterdir()) == [version_1]


def test_a_flipped_bit_is_refused_or_changes_nothing(version_1):
    whole, history, refused = version_1.read_bytes(), dw.Campaign.open(version_1).history(), 0
    for place in np.random.default_rng(0).integers(len(whole), size=150):
        version_1.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            assert dw.Campaign.open(version_1).history() == history
        except dw.InputError:
            refused += 1
    assert refused > 50


def test_a_campaign_is_never_begun_over_another_and_a_missing_one_is_not_made(version_1, tmp_path):
    before = version_1.read_bytes()
    with pytest.raises(dw.InputError, match="already holds a campaign"):
        doubling(version_1)
    with pytest.raises(dw.InputError, match="There is no ledger"):
        dw.Campaign.open(tmp_path / "missing.db")
    assert (version_1.read_bytes(), list(tmp_path.iterdir())) == (before, [version_1])


def test_a_file_that_is_put_back_to_an_older_copy_is_noticed(tmp_path):
    campaign = doubling(path := tmp_path / "ledger.db")
    older = path.read_bytes()
    campaign.ask()
    path.write_bytes(older)
    with pytest.raises(dw.InputError, match="replaced while open"):
        campaign.ask()


def test_a_schedule_that_is_an_object_must_be_given_again(tmp_path):
    own = SimpleNamespace(name="geometric", next_size=lambda state: 900)
    dw.Campaign(FEE_PRICES, curve_up_to(800), ledger=(path := tmp_path / "ledger.db"), schedule=own)
    with pytest.raises(dw.InputError, match="Give it again"):
        dw.Campaign.open(path).ask()
    with pytest.raises(dw.InputError, match="schedule is 'geometric'"):
        dw.Campaign.open(path, schedule=dw.Uniform())
    assert dw.Campaign.open(path, schedule=own).ask().size == 100

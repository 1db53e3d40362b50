"""A pool's rows: as they were given in memory, or as Parquet files in a ledger."""

from collections.abc import Sequence
from typing import Any

from dataworth.campaign.records import PoolPart
from dataworth.campaign.rows.store import StoredRows, as_rows
from dataworth.measuring.data.frames import take_rows
from dataworth.model.checks import Ints


def all_features(parts: Sequence[PoolPart], held: StoredRows) -> Any:
    return parts[0].features


def rows_at(parts: Sequence[PoolPart], positions: Ints, labels: Any) -> StoredRows:
    return as_rows(take_rows(parts[0].features, positions), labels)

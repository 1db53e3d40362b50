"""Measures the learning curve on the rows that a campaign owns."""

from typing import Any, cast

from dataworth.api.learner_specs import named_learners
from dataworth.api.measure import make_request
from dataworth.campaign.books import Books
from dataworth.campaign.labels.scoring import scored_on_trusted_rows, with_next_supplier_last
from dataworth.campaign.records import Measurement
from dataworth.campaign.rows.chosen import LOOKS_CHOSEN
from dataworth.campaign.rows.layout import (
    in_campaign_layout,
    is_regression,
)
from dataworth.campaign.rows.owned import owned_rounds, owned_rows
from dataworth.campaign.rows.receive import RELABELLED
from dataworth.campaign.rows.store import (
    StoredRows,
    read_rows,
)
from dataworth.measuring.experiment import Experiment, prepare_experiment
from dataworth.measuring.learners import AUTO
from dataworth.measuring.measure import measure_curves, run_experiment
from dataworth.measuring.options import MeasureOptions, RunOptions
from dataworth.model.curve import Curve
from dataworth.pools.evidence import PoolEvidence


def measure_rows(books: Books, learner: Any, run_options: RunOptions) -> Measurement:
    rows, options = measuring_inputs(books, run_options)
    request = make_request("measure", *rows.as_given(), options)
    # A learner that the user chose is compared with others once. The best one for `auto` may change.
    tries_rivals = not books.measurements or books.setup.learner == AUTO.name
    if books.untrusted_suppliers:
        experiment = with_next_supplier_last(books, prepare_experiment(named_learners([learner]), request))
        [curve] = run_experiment(scored_on_trusted_rows(books, experiment)[0])
    else:
        [curve] = measure_curves(named_learners([learner]), request, tries_rivals=tries_rivals)
    return measurement_of(books, curve)


def experiment_on_rows(books: Books, learner: Any, run_options: RunOptions) -> Experiment:
    rows, options = measuring_inputs(books, run_options)
    return prepare_experiment(named_learners([learner]), make_request("measure", *rows.as_given(), options))


def measuring_inputs(books: Books, run_options: RunOptions) -> tuple[StoredRows, MeasureOptions]:
    """All the rows owned, and the options to measure them with."""
    rows, setup = owned_rows(books), books.setup
    options: dict[str, Any] = {**setup.measuring, **run_options}
    if setup.rows is not None:
        options["test"] = in_campaign_layout(rows, read_rows([setup.rows]), options).as_given()
    # Integer labels may look like classes at first and like regression targets later. Keep the metric.
    if books.curve and books.curve.metric == ("error" if is_regression(rows) else "mae"):
        options["metric"] = books.curve.metric
    options["chosen"] = owned_rounds(books)
    return rows, cast(MeasureOptions, options)


def measurement_of(books: Books, curve: Curve, evidence: PoolEvidence | None = None) -> Measurement:
    """The entry for this curve. It carries the new deliveries' serious warnings to the next plan."""
    serious, owned = [], 0
    # The same rows may be measured again before any order, as when the supplier changes.
    before = max((each.owned for each in books.measurements if each.owned < books.owned), default=0)
    for delivery in books.deliveries:
        is_new = (owned := owned + delivery.examples) > before
        # Rows that were chosen, and not marked so, raise every later measurement too.
        lasting = [each for each in delivery.warnings if is_new or each.code == LOOKS_CHOSEN]
        is_corrected = any(each.changed and each.at > delivery.at for each in books.corrections)
        serious += [
            each for each in lasting if each.serious and not (is_corrected and each.code == RELABELLED)
        ]
    return Measurement(
        curve=curve.replace(warnings=(*curve.warnings, *serious)),
        owned=owned,
        elsewhere=False,
        evidence=evidence,
    )

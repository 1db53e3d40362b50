import warnings

import pytest

import dataworth as dw


@pytest.fixture
def table_of(saved):
    """Gives the table, which holds its own warnings."""

    def read(content, **options):
        with warnings.catch_warnings(action="ignore", category=dw.DataworthWarning):
            return dw.read_table(saved(content), **options)

    return read


@pytest.fixture
def curve_of(saved):
    """Gives the curve, and the messages of the warnings that reading it gave."""

    def read(content, **options):
        with warnings.catch_warnings(record=True, action="always", category=dw.DataworthWarning) as caught:
            curve = dw.read_curve(saved(content), **options)
        return curve, [str(each.message) for each in caught]

    return read

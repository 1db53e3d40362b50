import pytest

from dataworth.readers import table as table_reader
from dataworth.readers.curves import read as curve_reader


@pytest.fixture
def table_of(saved):
    return lambda content, **options: table_reader.read_table(saved(content), **options)


@pytest.fixture
def curve_of(saved):
    """Gives the curve, and the codes of what reading it warned of."""

    def read(content, **options):
        curve, reading = curve_reader.read_curve(saved(content), **options)
        return curve, [each.code for each in reading.warnings]

    return read

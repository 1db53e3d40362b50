"""Reading tables and curves from files."""

from os import PathLike
from typing import Any

from dataworth.model.curve import Curve


def read_curve(path: str | PathLike[str], **options: Any) -> Curve:
    """Read a learning curve from a file."""
    from dataworth.files import curve_reader

    return curve_reader.read_curve(path, **options)

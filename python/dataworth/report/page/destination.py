"""Where a page may be written."""

from os import PathLike
from pathlib import Path

from dataworth.model.errors import InputError
from dataworth.storage.atomic import check_writable


def check_page_file(path: str | PathLike[str]) -> None:
    """Refuse before any long work. The ending also keeps a slip from overwriting the data."""
    check_writable(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report to {str(path)!r}. End the name in .html.")

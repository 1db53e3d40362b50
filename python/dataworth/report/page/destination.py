"""Where a page may be written."""

from os import PathLike
from pathlib import Path

from dataworth.model.errors import InputError
from dataworth.storage.atomic import check_writable


def check_page_file(path: str | PathLike[str]) -> None:
    """Check the path before any long work. Requiring .html also protects data files from a typo."""
    check_writable(path)
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write a report to {str(path)!r}. Give a name that ends in .html.")

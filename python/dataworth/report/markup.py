"""Fills the HTML templates. Every value is escaped, so users' text stays text."""

from functools import cache
from typing import TYPE_CHECKING, Any

from dataworth.model.wording import printable

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader

    return Environment(
        loader=PackageLoader("dataworth.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        # A plain string may come from a user. Our own markup is a subclass of str, and is left alone.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )

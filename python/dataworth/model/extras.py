"""Libraries that are installed only with one of the package's extras."""

from importlib import import_module
from typing import Any

from dataworth.model.errors import InputError


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    """The module, or a refusal that names the install command."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise InputError(
            f"{purpose} needs the {extra} extra ({cause}). In dataworth's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from None

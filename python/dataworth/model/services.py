"""Lets a value offer methods, such as `save` and `plot`, whose work is done on a higher floor.

The package's `__init__` says which function does each job, so imports still point down, and a heavy
library loads only when its method is called.
"""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

_providers: dict[str, str] = {}


def provide(providers: Mapping[str, str]) -> None:
    """Name the function, as "module:function", that does each job."""
    _providers.update(providers)


def call(job: str, /, *args: Any, **options: Any) -> Any:
    return resolve_name(_providers[job])(*args, **options)

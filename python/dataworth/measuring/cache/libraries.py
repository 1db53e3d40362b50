"""Which modules are installed libraries, and what identifies the release of each."""

import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from dataworth import measuring
from dataworth._core import __version__

_SITES = {"site-packages", "dist-packages"}


def is_library(module: str) -> bool:
    """False for the caller's own code: a script, a notebook, a module beside them, an editable install."""
    top = module.partition(".")[0]
    return top == "dataworth" or _is_standard(top) or bool(_providers(top))


def releases(modules: Iterable[str]) -> list[str]:
    """The releases of Python, of the measuring code, and of these libraries and their dependencies."""
    tops = {module.partition(".")[0] for module in [*modules, "sklearn"]} - {"dataworth"}
    pending = [each for top in tops for each in _providers(top)]
    found: dict[str, str] = {}
    while pending:
        if (name := _name(each := pending.pop())) not in found:
            found[name] = _release(each)
            pending += _required_by(each)
    # After an upgrade, a running notebook still uses the versions that it had loaded.
    loaded = [import_module(name).__version__ for name in ("numpy", "scipy", "sklearn")]
    return [f"Python {sys.version_info[:3]}", _own_release(), *loaded, *sorted(found.values())]


@cache
def _location(top: str) -> Path | None:
    """The file or folder that is imported under this name."""
    try:
        spec = find_spec(top)
    except (ValueError, ImportError):  # A script, or a module that was made at run time.
        return None
    locations = [] if spec is None else list(spec.submodule_search_locations or [spec.origin or ""])
    return Path(locations[0]) if locations else None


def _is_standard(top: str) -> bool:
    if top not in sys.stdlib_module_names:
        return False
    # The caller's own `statistics.py` hides Python's.
    location = _location(top)
    prefixes = (sysconfig.get_path("stdlib"), sys.base_prefix, sys.base_exec_prefix)
    return location is None or not location.is_absolute() or any(map(location.is_relative_to, prefixes))


@cache
def _providers(top: str) -> list[Distribution]:
    """The installed distributions that provide this top-level module."""
    location = _location(top)
    if location is None or location.parent.name not in _SITES:
        return []
    beside = list(distributions(path=[str(location.parent)]))
    listed = (f"\n{location.name}/", f"\n{location.name},")
    return [
        each
        for each in beside
        if any(line in f"\n{each.read_text('RECORD')}" for line in listed)
        or top in (each.read_text("top_level.txt") or "").split()
    ]


@cache
def _name(distribution: Distribution) -> str:
    # Each read of `name` parses the whole METADATA file.
    return distribution.name


@cache
def _required_by(distribution: Distribution) -> list[Distribution]:
    needs = [re.match(r"[\w.-]+", each) for each in distribution.requires or () if "extra ==" not in each]
    named = [need[0] for need in needs if need and need[0] != "dataworth"]
    return [found for name in named for found in list(distributions(name=name))[:1]]


@cache
def _release(distribution: Distribution) -> str:
    """The hashes of its files count too, since a local package is often changed under one version."""
    lines = (distribution.read_text("RECORD") or "").splitlines()
    files = sorted(line for line in lines if not re.match(r"\.\.|[^/]*\.dist-info/|.*\.pyc,", line))
    return f"{_name(distribution)} {distribution.version} {hashlib.sha256(str(files).encode()).hexdigest()}"


@cache
def _own_release() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(measuring.__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return f"dataworth {__version__} {digest.hexdigest()}"

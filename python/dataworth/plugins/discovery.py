"""The process's one registry, filled on first use from the built-ins and the installed packages."""

import os
import threading

from dataworth.plugins.hooks import PROJECT
from dataworth.plugins.registry import BUILT_IN, Registry

NO_PLUGINS = "DATAWORTH_NO_PLUGINS"

# Re-entrant, because a plugin may use dataworth while it is being imported.
_lock = threading.RLock()
_registry: Registry | None = None


def registry() -> Registry:
    global _registry
    with _lock:
        if _registry is None:
            from dataworth.plugins import builtin

            _registry = Registry()
            _registry.add(builtin, BUILT_IN, clashes_raise=True)
            if not outside_plugins_are_off():
                _add_installed(_registry)
        return _registry


def outside_plugins_are_off() -> bool:
    return os.environ.get(NO_PLUGINS, "").lower() not in ("", "0", "false", "no")


def _add_installed(into: Registry) -> None:
    # pluggy's own loader gives up at the first failing import, and skips a repeated entry-point name.
    from importlib.metadata import entry_points

    named = [
        (f"{point.dist.name if point.dist else point.name} ({point.value})", point)
        for point in entry_points(group=PROJECT)
    ]
    for owner, point in sorted(named, key=lambda pair: pair[0]):
        try:
            plugin = point.load()
            into.add(plugin() if isinstance(plugin, type) else plugin, owner, clashes_raise=False)
        except (Exception, SystemExit) as cause:
            into.report(f"Plugin {owner} failed to load, and was left out: {cause!r}. Mend or uninstall it.")

"""The registry of plugins. A fault in one plugin never affects another."""

import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from types import ModuleType
from typing import Any

import pluggy

from dataworth.model.errors import PluginError, PluginWarning
from dataworth.plugins import hooks
from dataworth.plugins.hooks import KINDS, PROJECT, Kind

BUILT_IN = "dataworth"
_HOOKS = [kind.hook for kind in KINDS]


@dataclass(frozen=True)
class Offer:
    kind: Kind
    item: Any
    owner: str


class Registry:
    def __init__(self) -> None:
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        self._offers: dict[tuple[str, str], Offer] = {}
        self._by_kind: dict[str, Mapping[str, Offer]] = {}
        self.problems: list[str] = []

    def offers(self, kind: Kind) -> Mapping[str, Offer]:
        if (known := self._by_kind.get(kind.noun)) is None:
            known = {name: offer for (_, name), offer in self._offers.items() if offer.kind is kind}
            self._by_kind[kind.noun] = known
        return known

    def add(self, plugin: object, owner: str, *, clashes_raise: bool) -> None:
        """Add a plugin. If one of its names is taken, either raise an error or leave out that item."""
        if self._manager.is_registered(plugin):
            return
        owner = self._unused(owner)
        try:
            self._manager.register(plugin, owner)
        except Exception as cause:
            self._manager.unregister(name=owner)
            self.report(f"Plugin {owner} was left out: {' '.join(str(cause).split())}")
            return
        self._report_stray_hooks(plugin, owner)
        for offer in [offer for kind in KINDS for offer in self._collect(plugin, owner, kind)]:
            clash = self._clash(offer)
            if clash is None:
                self._offers[offer.kind.noun, offer.item.name] = offer
                self._by_kind.clear()
            elif clashes_raise:
                self.remove(plugin)
                raise PluginError(clash)
            else:
                self.report(clash)

    def remove(self, plugin: object) -> None:
        owner = self._manager.get_name(plugin)
        if owner is None:
            raise PluginError(
                f"{plugin!r} is not registered. Pass the same object that was given to register."
            )
        self._manager.unregister(plugin)
        self._offers = {key: offer for key, offer in self._offers.items() if offer.owner != owner}
        self._by_kind.clear()

    def report(self, problem: str) -> None:
        self.problems.append(problem)
        warnings.warn(problem, PluginWarning, stacklevel=2)

    def _unused(self, owner: str) -> str:
        name, copies = owner, 1
        while self._manager.has_plugin(name):
            copies += 1
            name = f"{owner} #{copies}"
        return name

    def _clash(self, offer: Offer) -> str | None:
        name, kind = offer.item.name, offer.kind
        earlier = self._offers.get((kind.noun, name))
        if earlier is None and name not in kind.reserved:
            return None
        return (
            f"The {kind.noun} {name!r} of {offer.owner} cannot be added: that name belongs to "
            f"{earlier.owner if earlier else BUILT_IN}. Rename it."
        )

    def _report_stray_hooks(self, plugin: object, owner: str) -> None:
        """pluggy silently ignores a misspelt or unmarked hook."""
        called = {caller.name for caller in self._manager.get_hookcallers(plugin) or []}
        # A function may be marked under another name, with `specname`.
        unmarked = [
            name
            for name in dir(plugin)
            if _looks_like_hook(name)
            and callable(getattr(plugin, name, None))
            and self._manager.parse_hookimpl_opts(plugin, name) is None
        ]
        for name in sorted(called.union(unmarked) - set(_HOOKS)):
            nearest = get_close_matches(name, _HOOKS, n=1, cutoff=0)[0]
            self.report(
                f"Plugin {owner} has an unknown hook {name!r}, which is ignored. Did you mean {nearest!r}?"
            )
        for name in sorted(set(unmarked).intersection(_HOOKS)):
            self.report(
                f"Plugin {owner} has not marked {name}, which is ignored. Put @dataworth.hookimpl on it."
            )
        if not called and not unmarked:
            self.report(f"Plugin {owner} offers nothing. Give it one of the hooks {', '.join(_HOOKS)}.")

    def _collect(self, plugin: object, owner: str, kind: Kind) -> Iterator[Offer]:
        # Called one by one: through pluggy's caller, one plugin's exception would lose all the answers.
        for hook in getattr(self._manager.hook, kind.hook).get_hookimpls():
            if hook.plugin is not plugin:
                continue
            try:
                answer = hook.function()
            except Exception as cause:
                self.report(f"Plugin {owner} failed in {kind.hook}, which is ignored: {cause!r}")
                continue
            if not isinstance(answer, list | tuple):
                self.report(f"Plugin {owner} returned {answer!r:.80} from {kind.hook}. Return a list.")
                continue
            for item in answer:
                if kind.accepts(item):
                    yield Offer(kind, item, owner)
                else:
                    self.report(
                        f"Plugin {owner} lists {item!r:.80} in {kind.hook}, which is ignored. "
                        f"Each entry must be {kind.looks_like}."
                    )


def _looks_like_hook(name: str) -> bool:
    is_near = not name.startswith("_") and get_close_matches(name.lower(), _HOOKS, n=1, cutoff=0.9)
    return name.startswith("dataworth_") or bool(is_near)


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
            into.report(f"Plugin {owner} failed to load, and was left out: {cause!r}. Fix or uninstall it.")


def register(plugin: object, *, name: str | None = None) -> None:
    """Add a plugin to the running process, without installing it.

    Args:
        plugin: A module or object whose hooks are marked with `dataworth.hookimpl`.
        name: The name of the plugin in listings and messages. The default is the name of its module or class.

    Raises:
        PluginError: If the plugin offers a name that is already taken. Nothing is added then, and the message
            names both plugins.

    Warns:
        PluginWarning: If a hook is misspelt, is not marked, or fails. That hook is ignored.
    """
    own_name = plugin.__name__ if isinstance(plugin, ModuleType | type) else type(plugin).__name__
    registry().add(plugin, name or own_name, clashes_raise=True)


def unregister(plugin: object) -> None:
    """Remove a plugin, and everything that it added.

    Args:
        plugin: The module or object that was passed to `register`.

    Raises:
        PluginError: If the plugin is not registered.
    """
    registry().remove(plugin)

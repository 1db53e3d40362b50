"""Adding plugins in-process."""

from types import ModuleType

from dataworth.plugins.discovery import registry


def register(plugin: object, *, name: str | None = None) -> None:
    """Add a module or object that has hooks marked with `dataworth.hookimpl`.

    `name` is what listings and messages call it. If it offers a name that is taken, nothing of it is
    added, and a `PluginError` names both owners.
    """
    own_name = plugin.__name__ if isinstance(plugin, ModuleType | type) else type(plugin).__name__
    registry().add(plugin, name or own_name, clashes_raise=True)


def unregister(plugin: object) -> None:
    """Take away all that a registered plugin added."""
    registry().remove(plugin)

"""Lets a command that saves a measurement resume, although nobody asked it to keep its fits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dataworth.cli.output import tell
from dataworth.model.errors import InputError

SUFFIX = ".kept-fits"


@contextmanager
def resumable(output: str | None, chosen: str | None) -> Iterator[str | None]:
    """The file to keep fits in: the `chosen` one, else one that lies beside `output` until that is saved."""
    target = Path(output).expanduser() if output else None
    if chosen is not None and target is not None and Path(chosen).expanduser().resolve() == target.resolve():
        raise InputError(f"-o and --keep-fits both name {output}. Give each a file of its own.")
    if chosen is not None or target is None or (target.exists() and not target.is_file()):
        yield chosen
        return
    kept = Path(f"{target.resolve() if target.is_symlink() else target}{SUFFIX}")
    try:
        yield str(kept)
    except KeyboardInterrupt:
        if kept.exists():
            tell(f"\nThe finished fits are in {kept}. Run the same command to go on from there.")
        raise
    kept.unlink(missing_ok=True)

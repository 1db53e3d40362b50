"""The log of reading one file, so that nothing is dropped or converted without telling the user."""

from dataclasses import dataclass, field

from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.readers.options import FileOptions


@dataclass
class ReadLog:
    """The file's name and options, how it was read (`remarks`), and what its user should check."""

    source: str
    options: FileOptions
    remarks: list[str] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def warn(self, code: str, message: str, *, serious: bool = False) -> None:
        self.warnings.append(Notice(code, f"{self.source}: {message}", serious=serious))

    def refusal(self, message: str) -> InputError:
        return InputError(f"{self.source}: {message}")


def quoted(text: object) -> str:
    """Users' text in a message: short, and with control characters spelled out."""
    whole = str(text)
    return repr(whole if len(whole) <= 50 else whole[:47] + "...")

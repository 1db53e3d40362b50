"""Writing the results of many curves as they are found: rows, a warning of each kind, and plots."""

import json
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from dataworth.cli.options.outputs import check_is_not_an_input, write_plot
from dataworth.cli.output import show, tell
from dataworth.forecasting.many import Forecasts
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, key_text
from dataworth.report.plots.saving import Panel
from dataworth.storage.export import check_export, csv_parts, export_frames

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# This many curves, with their forecasts, take some tens of megabytes.
CURVES_AT_ONCE = 2**13
_MAX_PLOTTED = 12
_NOT_ASCII = re.compile(r"[^\x00-\x7e]+")


class Tally:
    """The warnings of many curves, as one for each kind."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[Any, Notice]] = {}
        self._any_usable = False

    def add(self, key: Any, notices: Iterable[Notice], *, usable: bool = True) -> None:
        self._any_usable |= usable
        for code, notice in {each.code: each for each in notices}.items():
            self._counts[code] += 1
            self._first.setdefault(code, (key, notice))

    def add_forecasts(self, forecasts: Forecasts) -> None:
        self._any_usable |= bool(forecasts.usable.any())
        for code, has in forecasts.warned.items():
            self._counts[code] += int(np.count_nonzero(has))
            if code not in self._first:
                place = int(has.argmax())
                notice = next(each for each in forecasts._warnings_at(place) if each.code == code)
                self._first[code] = forecasts.curves.key_at(place), notice

    def notices(self) -> list[Notice]:
        notices = []
        for code, (key, first) in self._first.items():
            others = self._counts[code] - 1
            also = f" Other curves with a warning of this kind ({code}): {others:,}." * bool(others)
            notices.append(replace(first, message=f"For {key_text(key)}: {first.message}{also}"))
        return notices

    def check_any_usable(self) -> None:
        if not self._any_usable:
            key, first = next(iter(self._first.values()))
            raise InputError(f"No curve can be used. For {key_text(key)}: {first.message}")

    def once_usable(self, frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Holds back the rows until a curve is usable, so that nothing is printed before an error."""
        held = []
        for frame in frames:
            held.append(frame)
            while self._any_usable and held:
                yield held.pop(0)
        self.check_any_usable()


def check_output(output: str | None, inputs: Iterable[str | None]) -> None:
    if output is not None:
        check_export(output)
        check_is_not_an_input(output, inputs)


def write_rows(
    frames: Iterable[pl.DataFrame],
    notices: Callable[[], Iterable[Notice]],
    *,
    output: str | None,
    as_json: bool,
    noun: str = "rows",
) -> None:
    """To the file, as JSON, or else as CSV. `notices` is called after the last row."""
    count = 0

    def passing() -> Iterator[pl.DataFrame]:
        nonlocal count
        schema = None
        for frame in frames:
            schema = schema or frame.schema
            if as_json:
                rows = frame.write_ndjson().rstrip("\n").replace("\n", ",\n")
                show((",\n" if count else '{"rows": [\n') + _NOT_ASCII.sub(_escaped, rows), end_line=False)
            count += frame.height
            yield frame.cast(schema)

    if output is not None:
        export_frames(passing(), output)
        tell(f"Saved {counted(count, noun)} to {output}.")
    elif as_json:
        deque(passing(), maxlen=0)
    else:
        for text in csv_parts(passing()):
            show(text, end_line=False)
    if as_json:
        show(f'\n], "warnings": {json.dumps([asdict(each) for each in notices()], indent=2)}}}')


def _escaped(found: re.Match[str]) -> str:
    """Escapes as `print_json` does, so that a key cannot control the terminal or depend on its encoding."""
    return json.dumps(found[0])[1:-1]


def check_plotted(count: int) -> None:
    if count > _MAX_PLOTTED:
        raise InputError(
            f"--plot draws up to {_MAX_PLOTTED} curves, but there are {count:,}. Choose some with --where."
        )


def write_keyed_plot(path: str | None, panels: Mapping[Any, Panel]) -> None:
    """A panel for each curve, with its key in the title."""
    write_plot(path, *(partial(_titled, key, draw) for key, draw in panels.items()))


def _titled(key: Any, draw: Panel, ax: "Axes") -> None:
    from dataworth.report.plots.style import plain  # This loads matplotlib.

    draw(ax)
    ax.set_title(f"{plain(key_text(key))}\n{ax.get_title('left')}", loc="left")

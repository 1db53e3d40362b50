"""The result of one of the papers' analyses."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from dataworth.model import services
from dataworth.model.notice import Notice

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, repr=False)
class Analysis:
    """The numbers behind one figure.

    Attributes:
        name: As `dataworth analyse` spells it.
        rows: A dict for each point of the figure.
        summary: What they come to, such as each line's minimum or fitted parameters.
        metric: The name of the curves' loss.
        unit: What their sizes count.
        warnings: Reasons to doubt the curves.
    """

    name: str
    rows: tuple[Row, ...]
    summary: tuple[Row, ...]
    metric: str
    unit: str
    warnings: tuple[Notice, ...]

    def to_frame(self) -> "pl.DataFrame":
        """`rows` as a polars table."""
        import polars as pl

        return pl.DataFrame(self.rows, infer_schema_length=None)

    def to_dict(self) -> dict[str, Any]:
        """The analysis in JSON's types, as `--json` prints it."""
        return {name: list(each) if isinstance(each, tuple) else each for name, each in asdict(self).items()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the figure on `ax`, or on new axes."""
        axes: Axes = services.call("plot_analysis", self, ax)
        return axes

    def __str__(self) -> str:
        return str(services.call("analysis_text", self))

    def __repr__(self) -> str:
        return f"Analysis({self.name!r}, {len(self.rows):,} rows of {', '.join(self.rows[0])})"

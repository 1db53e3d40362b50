"""`--plot FILE`, for every command that can draw its result."""

from collections.abc import Sequence

from dataworth.cli.output import tell
from dataworth.cli.output_file import output_file_option
from dataworth.model.plan import Plan
from dataworth.report.plots.saving import Panel, check_plot_file, save_plot

plot_option = output_file_option(
    "--plot", "FILE", check_plot_file, "Draw the result too, to a .png, .svg or .pdf file."
)


def write_plot(path: str | None, *panels: Panel) -> None:
    """Each panel draws on axes of its own. Does nothing without --plot."""
    if path is not None:
        save_plot(panels, path)
        tell(f"Saved {path}.")


def write_plans_plot(path: str | None, plans: Sequence[Plan]) -> None:
    if path is not None:
        from dataworth.report.plots.plans import plan_panels  # This loads matplotlib.

        write_plot(path, *plan_panels(plans))

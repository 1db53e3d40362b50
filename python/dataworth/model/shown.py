"""The base of results that read well in a terminal and in a notebook."""

from typing import Any, ClassVar

from dataworth.model import services


class Shown:
    """`_summary_job` names the service that sums the result up."""

    _summary_job: ClassVar[str]

    def __str__(self) -> str:
        return str(services.call(self._summary_job, self).text())

    def _repr_html_(self) -> str:
        return str(services.call(self._summary_job, self).html())

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """What IPython shows in a terminal."""
        printer.text(str(self))

"""Reading a curve file."""

from os import PathLike
from typing import Any

from dataworth.files import curve_format
from dataworth.files.tables import read_cells
from dataworth.model.curve import PER_FIT, Curve, FailedFit
from dataworth.model.errors import InputError
from dataworth.model.notice import Notice


def read_curve(path: str | PathLike[str], *, metric: str | None = None, owned: int | None = None) -> Curve:
    cells = read_cells(path, infer_schema=False)
    if not {"n", "error"} <= set(cells.columns):
        raise InputError(f"{path} needs the columns n and error.")
    fields: dict[str, Any] = {name: cells[name].cast(float).to_numpy() for name in PER_FIT if name in cells}
    if "split" in fields:
        fields["split"] = fields["split"].astype(int)
    fields |= {name: float(cells[name][0]) for name in curve_format.NUMBERS if name in cells}
    fields |= {name: curve_format.cell_text(cells[name][0]) for name in curve_format.TEXTS if name in cells}
    fields |= {n: curve_format.cells_list(cells[n].drop_nulls()) for n in curve_format.LISTS if n in cells}
    fields["warnings"] = [Notice(**each) for each in fields.get("warnings", ())]
    fields["failures"] = [FailedFit(**each) for each in fields.get("failures", ())]
    return Curve(**fields | {k: v for k, v in {"metric": metric, "owned": owned}.items() if v is not None})

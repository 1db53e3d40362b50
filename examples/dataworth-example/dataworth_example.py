"""An example plugin for dataworth."""

import dataworth as dw


@dw.hookimpl
def dataworth_curve_families() -> list[dw.LinearizedFamily]:
    return [dw.LinearizedFamily("inverse-root", x=lambda n: n**-0.5)]

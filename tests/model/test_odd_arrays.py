"""However an array lies in memory, the functions that reach the core give the result of a plain copy."""

import numpy as np
import pytest

import dataworth as dw
from support.curves import PRICES, SIZES, falling_curve


def unaligned(values):
    return np.frombuffer(b"\0" + values.tobytes(), values.dtype, offset=1).reshape(values.shape)


def packed_field(values):
    records = np.zeros(values.shape, [("flag", "u1"), ("value", values.dtype)])
    records["value"] = values
    return records["value"]


LAYOUTS = {
    "unaligned": unaligned,
    "field of packed records": packed_field,
    "byte-swapped": lambda values: values.astype(values.dtype.newbyteorder()),
    "read-only": lambda values: np.broadcast_to(values, values.shape),
    "strided": lambda values: np.repeat(values, 2, axis=-1)[..., ::2],
    "reversed": lambda values: values[..., ::-1].copy()[..., ::-1],
    "column-major": np.asfortranarray,
}
ERRORS = 0.1 + np.outer([2, 3], SIZES**-0.5)
CURVE = falling_curve(fit_seconds=(SIZES / 100) ** 2)
FAMILIES = [
    "power",
    "floored-power",
    dw.LinearizedFamily("root", x=np.sqrt, y=np.positive, y_inverse=np.positive),
]


def results(arranged, dtype):
    n, prices = arranged(SIZES.astype(dtype)), arranged(np.array([1, 2, 5], dtype))
    for family in ["auto", *FAMILIES]:
        forecast = dw.forecast(
            dw.Curve(n, arranged(ERRORS[0]), fit_seconds=n), family=family, runtime="power"
        )
        yield from (forecast.error(n), forecast.quantile(n, 0.2), forecast.interval(n), forecast.futures(n))
        yield from (forecast.chance_of(0.2, n), forecast.cpu_seconds(n), forecast.to_frame(n).to_numpy())
    fits = dw.fit_curves(n, arranged(ERRORS), weights=n, families=FAMILIES)
    yield from (fits.a, fits.b, fits.r)
    each_price = dict.fromkeys(["per_example", "per_error", "per_cpu_second", "per_order"], prices)
    yield dw.sweep(CURVE, predictions=1e5, **each_price).total_cost
    yield dw.sweep(CURVE, predictions=1e5, sizes=n, owned=50, **each_price).total_cost
    plan = dw.plan(CURVE, PRICES, sizes=n, owned=50)
    yield plan.total_cost
    yield (
        dw.compare(CURVE, cost_ratios=prices, cpu_factors=prices, schedules=["projective"]).to_frame().rows()
    )


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_an_array_changes_no_result(layout, dtype):
    for result, expected in zip(results(LAYOUTS[layout], dtype), results(np.array, dtype), strict=True):
        if isinstance(result, list):
            assert result == expected
        else:
            np.testing.assert_allclose(result, expected, rtol=1e-9)

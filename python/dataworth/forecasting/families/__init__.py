"""The curve families that dataworth brings, a file each."""

from dataworth.forecasting.families.exponential import EXPONENTIAL
from dataworth.forecasting.families.floored_power import FLOORED_POWER
from dataworth.forecasting.families.general_weiss_tian import GENERAL_WEISS_TIAN
from dataworth.forecasting.families.log import LOG
from dataworth.forecasting.families.mmf import MMF
from dataworth.forecasting.families.power import POWER
from dataworth.forecasting.families.weiss_tian import WEISS_TIAN
from dataworth.model.family import CurveFamily, LinearizedFamily

LASTS_FAMILIES: tuple[LinearizedFamily, ...] = (LOG, WEISS_TIAN, POWER, EXPONENTIAL)
BUILTIN_FAMILIES: tuple[LinearizedFamily | CurveFamily, ...] = (
    *LASTS_FAMILIES,
    FLOORED_POWER,
    GENERAL_WEISS_TIAN,
    MMF,
)

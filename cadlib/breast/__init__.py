"""Finding the breast: resampling, the mask, orientation and the pectoral muscle (notebook 02)."""

from cadlib.breast.orientation import chest_wall_is_left
from cadlib.breast.pectoral import pectoral_muscle
from cadlib.breast.preparation import Breast, prepare, skin_distance
from cadlib.breast.region import breast_mask, zheng_region
from cadlib.breast.resampling import quantise, resample

__all__ = [
    "Breast",
    "breast_mask",
    "chest_wall_is_left",
    "pectoral_muscle",
    "prepare",
    "quantise",
    "resample",
    "skin_distance",
    "zheng_region",
]

"""From what a model expects of itself to a confidence per point and a status per frame."""

import numpy as np

from dorsum.core.anatomy import TONGUE_POINTS
from dorsum.core.arrays import Floats, Ints
from dorsum.core.track import Status
from dorsum.geometry.curves import crosses_itself, length
from dorsum.models.landmarks import Reading, Scene
from dorsum.tongue.framing import relative_error

TOLERANCE = 0.025
"""Confidence is the chance of lying within this share of the tongue's length: about 2 mm."""
MISSING_FROM = 0.7
"""The probability of no tongue from which a frame has no contour."""
OK_FROM = 0.8
"""The probability of a tongue, the right way round, that an ``ok`` frame needs."""
MAX_OK_ERROR = 0.018
"""The most expected error that an ``ok`` frame may have, as a share of the tongue's length."""


def judge(reading: Reading) -> Ints:
    """A `Status` for each picture."""
    points, error, scene = reading
    is_ok = (scene[:, Scene.TONGUE] >= OK_FROM) & (relative_error(points, error) <= MAX_OK_ERROR)
    is_ok &= ~crosses_itself(points[:, :TONGUE_POINTS])
    status = np.where(is_ok, Status.OK, Status.DOUBTFUL).astype(np.uint8)
    status[scene[:, Scene.NO_TONGUE] >= MISSING_FROM] = Status.MISSING
    return status


def confidence(reading: Reading) -> Floats:
    """The chance that each point is within `TOLERANCE`, taking its error as exponential."""
    points, error, scene = reading
    tolerance = TOLERANCE * length(points[:, :TONGUE_POINTS])[:, None]
    return scene[:, Scene.TONGUE, None] * (1 - np.exp(-tolerance / error))

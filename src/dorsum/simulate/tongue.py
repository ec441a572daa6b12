"""A tongue that moves between vowel-like postures, in millimetres from the probe's origin."""

import numpy as np

from dorsum.core.arrays import Floats

# Each landmark's angle from vertical in degrees, and its distance from the probe's origin.
_POSTURES = {
    "a": ((-46, -38, -29, -19, -8, 3, 14, 21, 27, 32, 37),
          (35, 46, 56, 62, 64, 63, 60, 58, 57, 56, 56)),
    "i": ((-40, -29, -20, -11, -2, 8, 17, 23, 28, 33, 38),
          (31, 41, 52, 61, 68, 72, 71, 68, 65, 62, 59)),
    "u": ((-43, -34, -26, -17, -7, 3, 13, 20, 26, 31, 36),
          (33, 45, 57, 67, 72, 72, 67, 62, 59, 56, 55)),
    "t": ((-43, -33, -24, -14, -3, 8, 18, 24, 29, 33, 37),
          (33, 44, 54, 60, 63, 64, 65, 66, 67, 68, 68)),
}  # fmt: skip
_BONES = ((-38, 50, 38), (25, 27, 31))
_SEQUENCE = "aitua"
POSTURE_S = 0.25


def speaking_tongue(times_s: Floats) -> Floats:
    """(time, landmark, xy), y up and the front to the right, gliding through `_SEQUENCE`."""
    postures = np.array([np.hstack([_POSTURES[name], _BONES]) for name in _SEQUENCE], float)
    index, phase = np.divmod(times_s / POSTURE_S % (len(postures) - 1), 1)
    blend = ((1 - np.cos(np.pi * phase)) / 2)[:, None, None]
    now = postures[index.astype(int)] * (1 - blend) + postures[index.astype(int) + 1] * blend
    angle, radius = np.radians(now[:, 0]), now[:, 1]
    return np.stack([radius * np.sin(angle), radius * np.cos(angle)], axis=2)

"""Removes jitter from tracked points and leaves fast movements whole."""

import numpy as np

from dorsum.core.anatomy import TONGUE_POINTS
from dorsum.core.arrays import Bools, Floats

WIDTH_S = 0.02
"""The standard deviation of the Gaussian window in which a parabola is fitted."""
NOISE_SPAN_S = 0.25
"""Jitter is measured over this long before and after each frame."""
MAX_REACH = 256
"""The most frames on either side that one step looks at."""
KEEP_FROM, KEEP_ALL = 2.5, 5.0
"""In multiples of the jitter: where a departure starts to be kept, and where all of it is."""
MOST_JITTER_ACROSS, MOST_JITTER_ALONG = 0.27, 1.0
"""As shares of a point's expected error: about twice what real video shows."""


def context_frames(frame_s: float) -> int:
    """How many frames on either side can affect one frame's result."""
    return _reach(3 * WIDTH_S, frame_s) + _reach(NOISE_SPAN_S, frame_s)


def remove_jitter(points: Floats, error: Floats, times_s: Floats, *, frame_s: float) -> Floats:
    """Smooth (time, landmark, xy) points, whose expected (time, landmark) `error` is known.

    A parabola in time, centred on each frame so that nothing is delayed, gives a smooth path.
    A point's departure from it is dropped if it is no larger than the jitter around it, and
    kept if it stands out, as a tap does (firm thresholding; Gao and Bruce 1997). Movement along
    the tongue jitters more than movement across it, so the two are judged apart. Missing frames
    stay NaN and are left out. `frame_s` is the usual time between frames.
    """
    z = points[..., 0] + 1j * points[..., 1]
    present = np.asarray(np.isfinite(z).all(axis=1))
    z, error = np.where(present[:, None], z, 0), np.where(present[:, None], error, 0)
    path = _fit_parabolas(z, present, times_s, _reach(3 * WIDTH_S, frame_s))

    heading = np.ones_like(z)
    heading[:, :TONGUE_POINTS] = np.exp(1j * np.angle(np.gradient(path[:, :TONGUE_POINTS], axis=1)))
    departure = (z - path) / heading * present[:, None]
    reach = _reach(NOISE_SPAN_S, frame_s)
    counts = np.maximum(_moving_sum(present.astype(float), reach), 1)[:, None]

    def share_to_keep(size: Floats, most_jitter: float) -> Floats:
        # The ceiling stops a trill, which never rests, from passing for jitter.
        jitter = _moving_sum(np.minimum(size, most_jitter * error), reach) / counts + 1e-9
        return np.interp(size / jitter, (KEEP_FROM, KEEP_ALL), (0, 1))

    across = share_to_keep(np.abs(departure.imag), MOST_JITTER_ACROSS)
    along = np.maximum(across, share_to_keep(np.abs(departure.real), MOST_JITTER_ALONG))
    smooth = path + (along * departure.real + 1j * across * departure.imag) * heading
    return np.where(present[:, None, None], np.stack([smooth.real, smooth.imag], axis=2), np.nan)


def _reach(span_s: float, frame_s: float) -> int:
    return int(min(np.ceil(span_s / frame_s), MAX_REACH))


def _fit_parabolas(z: Floats, present: Bools, times_s: Floats, reach: int) -> Floats:
    neighbours = np.arange(len(z))[:, None] + np.arange(-reach, reach + 1)
    inside = (neighbours >= 0) & (neighbours < len(z))
    neighbours = neighbours.clip(0, len(z) - 1)
    lag = ((times_s[neighbours] - times_s[:, None]) / WIDTH_S).clip(-10, 10)
    weights = np.exp(-(lag**2) / 2) * (inside & present[neighbours])
    powers = np.stack([np.ones_like(lag), lag, lag**2], axis=1)
    weighted = powers * weights[:, None]
    # A slight ridge leaves a frame with too few neighbours where it is.
    normal = weighted @ powers.transpose(0, 2, 1) + np.diag([1e-12, 1e-6, 1e-6])
    kernel = np.linalg.inv(normal)[:, :1] @ weighted
    return (kernel @ z.view(z.real.dtype)[neighbours])[:, 0].view(complex)


def _moving_sum(values: Floats, reach: int) -> Floats:
    totals = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    at = np.arange(len(values))
    return totals[np.minimum(at + reach + 1, len(values))] - totals[np.maximum(at - reach, 0)]

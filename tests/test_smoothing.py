import numpy as np
import pytest

from dorsum.simulate.tongue import speaking_tongue
from dorsum.tongue.smoothing import remove_jitter

REST = speaking_tongue(np.zeros(1))
JITTER_MM, ERROR_MM = 0.15, 0.8


def smooth(points, times_s):
    error = np.full(points.shape[:2], ERROR_MM)
    return remove_jitter(points, error, times_s, frame_s=np.median(np.diff(times_s)))


def jitter(count):
    return np.random.default_rng(0).normal(0, JITTER_MM, (count, 14, 2))


@pytest.mark.parametrize(("fps", "most_left"), [(60, 0.8), (120, 0.6), (300, 0.45)])
def test_jitter_is_reduced_on_a_moving_tongue(fps, most_left):
    times_s = np.arange(2 * fps) / fps
    truth = speaking_tongue(times_s)
    assert (smooth(truth + jitter(len(truth)), times_s) - truth).std() < most_left * JITTER_MM


@pytest.mark.parametrize("fps", [30, 60, 80, 120, 300])
@pytest.mark.parametrize("height_mm", [2, 6])
def test_a_30_ms_gesture_keeps_its_height_and_time(fps, height_mm):
    times_s = np.arange(-fps, fps) / fps
    points = REST + jitter(len(times_s))
    points[:, 8:11, 1] += height_mm * np.cos(np.pi * (times_s / 0.03).clip(-0.5, 0.5))[:, None] ** 2
    before, after = (
        p[:, 8:11, 1].mean(1) - REST[0, 8:11, 1].mean() for p in (points, smooth(points, times_s))
    )
    assert after.max() > 0.9 * before.max()
    assert after.argmax() == before.argmax()


def test_a_trill_is_not_taken_for_jitter():
    times_s = np.arange(240) / 120
    points = REST + jitter(240)
    points[:, 8:11, 1] += 2 * np.sin(2 * np.pi * 27 * times_s)[:, None]
    assert smooth(points, times_s)[:, 9, 1].std() > 0.9 * points[:, 9, 1].std()


def test_missing_frames_stay_missing_and_pull_on_nothing():
    times_s = np.cumsum(np.random.default_rng(1).uniform(0.005, 0.02, 60))
    points = REST + 30 * times_s[:, None, None]
    points[[0, 10, 12, 13, 14, 59]] = np.nan
    np.testing.assert_allclose(smooth(points, times_s), points, atol=1e-3)

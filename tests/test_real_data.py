"""Real recordings. These are skipped where the data is absent, except in CI."""

import numpy as np
import pytest

import dorsum
from dorsum import Status
from dorsum.geometry.curves import crosses_itself
from dorsum.io.deeplabcut import find_labels
from dorsum.io.images import read_image
from dorsum.measures.accuracy import contour_accuracy, overall
from dorsum.simulate.screens import SCREENS


def test_accuracy_on_speakers_that_the_model_never_saw(cli, data, tmp_path):
    assert cli("track", data / "tongue/check", "-o", tmp_path)[0] == 0
    scores, untracked = dorsum.evaluate_tracks(tmp_path, data / "tongue/check")
    calibrated = [score for score in scores if score.msd_mm]
    assert (len(scores), len(calibrated), untracked) == (13, 10, [])
    total = overall(calibrated)
    assert total.msd_mm <= 0.80
    assert total.ok_share >= 0.9
    assert total.missing_share <= 0.01


@pytest.fixture(scope="module")
def error_on(data):
    """The error on the recordings with a scale, shown in some way."""
    recordings = find_labels(data / "tongue/check")
    recordings = [labels for labels in recordings if labels.name not in ("019", "023", "025")]

    def measure(show):
        scores = []
        for labels in recordings:
            shown, back = zip(*(show(read_image(path)) for path in labels.images), strict=True)
            track = dorsum.track_tongue(dorsum.Frames.from_array(np.stack(shown), fps=None))
            assert not crosses_itself(track.part_px()).any()
            contours, truth = back[0](track.part_px()), labels.points_px[:, :11]
            scores.append(contour_accuracy("", contours, track.status, truth, mm_per_px=None))
        assert overall(scores).missing_share <= 0.01
        return overall(scores).msd_px

    plain = measure(lambda picture: (picture, lambda points: points))
    return lambda show: measure(show) / plain


@pytest.mark.parametrize("screen", SCREENS)
def test_other_screens_cost_little_accuracy(error_on, screen):
    assert error_on(SCREENS[screen]) <= 1.15


def test_video_frames_are_numbered_as_their_labels_are(data):
    videos = sorted((data / "tongue/videos").iterdir())
    assert len(videos) == 6
    for video in videos:
        (labels,) = find_labels(data / "tongue/train" / video.stem)
        frames = dorsum.read_recording(video).frames
        pictures = np.stack(list(frames)).astype(np.int16)
        for path, number in list(zip(labels.images, labels.frames, strict=True))[::8]:
            gaps = np.abs(pictures - read_image(path)).mean(axis=(1, 2))
            assert gaps[number] < min(gaps.min() + 0.2, 3)
        assert frames.times_s[0] == 0


def test_an_aaa_export_agrees_with_its_own_splines_in_millimetres(data):
    recording = dorsum.read_recording(data / "aaa/File156.ult")
    track = dorsum.track_tongue(recording.frames)
    assert len(recording.audio.read()) / recording.audio.rate_hz == pytest.approx(2.09, abs=0.01)
    rows = np.loadtxt(
        data / "aaa/File156_splines.csv", delimiter="\t", skiprows=1, usecols=[2, *range(5, 131)]
    )
    gaps = []
    for time_s, *values in rows[::5]:
        radius, angle, confidence = np.reshape(values, (3, -1))
        sure = (radius * np.array([np.sin(angle), np.cos(angle)])).T[confidence == 100]
        ours = dorsum.resample(track.part_mm()[np.abs(track.times_s - time_s).argmin()])
        gaps += list(np.linalg.norm(sure[:, None] - ours, axis=2).min(axis=1))
    assert np.median(gaps) < 2


@pytest.mark.parametrize(
    ("name", "count", "tip", "within"),
    [
        ("test_PhilipsEpiq7_X6_1.mp4", 140, "right", (350, 1450)),
        ("test_Ultrasonix-SonixTouch_C9_5_10.avi", 41, "left", (100, 640)),
        ("test_X6-1_xplane_MT_do_loll.mp4", 71, "right", (-150, 654)),
    ],
)
def test_other_scanners_screens(data, name, count, tip, within):
    frames = dorsum.read_recording(data / "scanners" / name).frames
    track = dorsum.track_tongue(frames)
    assert (len(track), track.provenance.parameters["found"]["tip"]) == (count, tip)
    assert (np.diff(track.times_s) > 0).all()
    assert (track.status == Status.OK).mean() > 0.7
    assert within[0] < track.part_px()[..., 0].min() < track.part_px()[..., 0].max() < within[1]


def test_a_take_that_opens_blank_is_missing_until_the_picture_comes(data):
    frames = dorsum.read_recording(data / "tongue/videos/coal_stone_rope_show_owe.avi").frames
    blank = [picture[40:200, 40:280].max() < 10 for picture in frames]
    assert 0 < sum(blank) < len(frames)
    assert (dorsum.track_tongue(frames).status == Status.MISSING).tolist() == blank

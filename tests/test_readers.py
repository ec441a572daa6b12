import wave
from fractions import Fraction

import numpy as np
import pytest
from conftest import write_ult, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dorsum import DorsumError, FileError, read_recording

LEVELS = np.arange(20, 240, 7)
"""Each test frame is one grey level, which tells which frame it is."""


def plain_frames(shape=(48, 64)):
    frames = np.ones(shape, np.uint8) * LEVELS[:, None, None].astype(np.uint8)
    # Some grain along the bottom gives each frame a realistic number of bytes.
    frames[:, 32:] = np.random.default_rng(0).integers(0, 256, frames[:, 32:].shape)
    return frames


def level_of(picture):
    return int(picture[picture.shape[0] // 5, picture.shape[1] // 2])


def video(name, **options):
    return lambda folder: read_recording(write_video(folder / name, plain_frames(), **options))


def picture_folder(folder):
    for number, picture in enumerate(plain_frames()):
        Image.fromarray(picture).save(folder / f"Frame {number}.PNG")
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._Frame 0.PNG").write_text("left by macOS")
    return read_recording(folder, fps=50)


READERS = {
    "mp4": video("a.mp4"),
    "mp4 of many groups": video("a.mp4", options={"g": "5"}),
    "mp4 of open groups": video("a.mp4", options={"x264-params": "open-gop=1:keyint=8:b-adapt=0"}),
    "mp4 refreshed in strips": video("a.mp4", options={"x264-params": "intra-refresh=1:keyint=8"}),
    "avi with reordered frames": video("a.avi"),
    "avi, mpeg-4": video("a.avi", codec="mpeg4"),
    "avi, motion jpeg": video("a.avi", codec="mjpeg"),
    "avi, uncompressed": video("a.avi", codec="rawvideo"),
    "mkv": video("a.mkv", codec="ffv1"),
    "mpg": video("a.mpg", codec="mpeg2video"),
    "ts": video("a.ts"),
    "wmv": video("a.wmv", codec="wmv2"),
    "accented name": video("Zoë 舌 [1] 100%d.mov"),
    "ult": lambda folder: read_recording(write_ult(folder / "a.ult", plain_frames())),
    "pictures": picture_folder,
}


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_gives_each_frame_once_in_order_with_its_time(reader, tmp_path):
    frames = READERS[reader](tmp_path).frames
    np.testing.assert_allclose(frames.times_s, np.arange(len(LEVELS)) / 50, atol=1e-6)
    for _ in range(2):
        pictures = list(frames)
        np.testing.assert_allclose([level_of(p) for p in pictures], LEVELS, atol=3)
    assert {(p.dtype, p.shape) for p in pictures} == {(np.dtype("uint8"), pictures[0].shape)}
    sample = [level_of(p) for p in frames.source.sample(8)]
    assert 4 <= len(set(sample)) <= len(sample) <= 8
    assert min(sample) < LEVELS[8]
    assert max(sample) > LEVELS[-10]
    assert frames.fingerprint


@given(st.lists(st.integers(1, 400), min_size=1, max_size=20))
def test_uneven_time_stamps_are_kept(tmp_path_factory, gaps_ms):
    times_ms = [0, *np.cumsum(gaps_ms).tolist()]
    path = tmp_path_factory.mktemp("uneven") / "a.mkv"
    frames = read_recording(
        write_video(path, plain_frames()[: len(times_ms)], times_ms=times_ms)
    ).frames
    np.testing.assert_allclose(frames.times_s * 1000, times_ms, atol=1e-6)
    np.testing.assert_allclose([level_of(p) for p in frames], LEVELS[: len(times_ms)], atol=3)


def test_time_is_on_the_clock_of_the_sound(tmp_path):
    recording = read_recording(write_video(tmp_path / "a.mkv", plain_frames(), sound_from_s=0.1))
    assert recording.frames.times_s[0] == pytest.approx(-0.1)
    assert read_recording(tmp_path / "a.mkv", fps=10).frames.times_s[2] == pytest.approx(0.1)
    tone = 8000 / 32768 * np.sin(np.arange(8000) * 0.3)
    assert recording.audio.rate_hz == 8000
    np.testing.assert_allclose(recording.audio.read(), tone[:, None], atol=1e-4)


def test_a_frame_rate_is_never_guessed(tmp_path):
    path = write_video(tmp_path / "bare.h264", plain_frames())
    with pytest.raises(FileError, match="--fps"):
        read_recording(path)
    frames = read_recording(path, fps=20).frames
    assert (frames.times_s[1], len(list(frames))) == (0.05, len(LEVELS))


def test_a_video_filmed_on_its_side_is_turned_as_players_turn_it(tmp_path):
    def setup(stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    pictures = np.zeros((3, 48, 64), np.uint8)
    pictures[:, :16, :16] = 255
    frames = read_recording(write_video(tmp_path / "a.mp4", pictures, setup=setup)).frames
    np.testing.assert_allclose(next(iter(frames)), np.rot90(pictures[0]), atol=20)
    assert frames.geometry.pixel_aspect == 0.5


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.mkv"])
@pytest.mark.parametrize("kept", [0.001, 0.3, 0.8])
def test_a_video_that_is_cut_short_is_refused(name, kept, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (100, 48, 64), np.uint8)
    path = write_video(tmp_path / name, noise)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(FileError, match=f"{name}: is (cut short|damaged)"):
        list(read_recording(path).frames)


def test_an_avi_that_lost_frames_in_the_middle_is_refused(tmp_path):
    path = write_video(tmp_path / "a.avi", plain_frames(), codec="mjpeg")
    content = bytearray(path.read_bytes())
    middle, size = len(content) // 2, len(content) // 10
    content[middle : middle + size] = bytes(size)
    path.write_bytes(content)
    with pytest.raises(FileError, match="of 32 frames"):
        read_recording(path)


def test_tags_in_a_windows_code_page_do_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi", plain_frames())
    path.write_bytes(path.read_bytes().replace(b"Zoe", "Zoë".encode("cp1252"), 1))
    assert len(read_recording(path).frames) == len(LEVELS)


def test_a_playlist_is_not_followed(tmp_path):
    write_video(tmp_path / "other.mp4", plain_frames())
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(FileError, match="not a kind of file"):
        read_recording(tmp_path / "list.mp4")


@given(st.integers(3, 60), st.integers(30, 120))
def test_scan_conversion_puts_an_echo_at_its_angle_and_depth(tmp_path_factory, line, sample):
    lines = np.zeros((1, 64, 128), np.uint8)
    lines[0, line - 1 : line + 2, sample - 2 : sample + 3] = 255
    frames = read_recording(write_ult(tmp_path_factory.mktemp("ult") / "a.ult", lines)).frames
    (picture,) = frames
    centre = np.array([np.average(a, weights=picture) for a in np.indices(picture.shape)[::-1]])
    x_mm, down_mm = (centre - frames.geometry.probe_px) * frames.geometry.mm_per_px
    assert np.hypot(x_mm, down_mm) == pytest.approx((sample + 20) / 2.5, abs=0.1)
    assert np.arctan2(x_mm, -down_mm) == pytest.approx((line - 31.5) * 0.025, abs=0.003)


def test_an_export_pairs_with_its_files_in_any_case_and_with_decimal_commas(tmp_path):
    path = write_ult(tmp_path / "a.ult", plain_frames(), TimeInSecsOfFirstFrame="0,5")
    (tmp_path / "aUS.txt").rename(tmp_path / "A.PARAM")
    with wave.open(str(tmp_path / "a_track0.WAV"), "wb") as sound:
        sound.setparams((2, 2, 22050, 0, "NONE", ""))
        sound.writeframes(bytes(400))
    recording = read_recording(path, mm_per_px=0.2)
    assert (recording.frames.times_s[0], recording.frames.geometry.mm_per_px) == (0.5, 0.2)
    assert recording.audio.read().shape == (100, 2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"FramesPerSec": None}, "no line for FramesPerSec"),
        ({"PixelsPerMm": 0}, "PixelsPerMm must be above 0"),
        ({"Angle": 2.2}, "Angle must be"),
        ({"Angle": "wide"}, "expected a number, found 'wide'"),
        ({"NumVectors": 47}, "not a whole number of frames"),
        ({"PixPerVector": 16000}, "over the limit"),
        ({"BitsPerPixel": 16}, "BitsPerPixel must be 8"),
    ],
)
def test_bad_export_parameters_are_named(changes, cause, tmp_path):
    with pytest.raises(FileError, match=cause):
        read_recording(write_ult(tmp_path / "a.ult", plain_frames(), **changes))


def test_pictures_are_stills_of_any_size_and_depth_unless_given_a_rate(tmp_path):
    Image.fromarray(np.array([[0, 2000, 4000]], np.uint16)).save(tmp_path / "1.tif")
    Image.new("RGB", (8, 8), (90, 90, 90)).save(tmp_path / "2.bmp")
    frames = read_recording(tmp_path).frames
    deep, colour = frames
    assert frames.are_stills
    assert (deep.tolist(), colour[0, 0]) == ([[0, 128, 255]], 90)
    with pytest.raises(FileError, match=r"2\.bmp: is 8×8 but 1\.tif is 3×1"):
        list(read_recording(tmp_path, fps=30).frames)


def test_a_picture_file_is_not_read_in_part(tmp_path):
    page = Image.new("L", (8, 8))
    page.save(tmp_path / "pages.tif", save_all=True, append_images=[page])
    with pytest.raises(FileError, match="several pictures"):
        list(read_recording(tmp_path / "pages.tif").frames)


@pytest.mark.parametrize("value", [0, -1, np.nan, np.inf])
@pytest.mark.parametrize("option", ["fps", "mm_per_px"])
def test_impossible_rates_and_scales_are_refused(option, value, tmp_path):
    with pytest.raises(DorsumError, match="above 0"):
        read_recording(write_ult(tmp_path / "a.ult", plain_frames()), **{option: value})

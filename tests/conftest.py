import os
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import dorsum
from dorsum.cli.main import main
from dorsum.io.deeplabcut import BODY_PARTS

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings. CI must have it."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data at {DATA}")
    return DATA


@pytest.fixture(scope="session")
def simulated():
    """Half a second of simulated frames at 60 a second, and their true track."""
    recording, truth = dorsum.simulate_recording(duration_s=0.5)
    return np.stack(list(recording.frames)), truth


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs ``dorsum`` and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["dorsum", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def write_video(
    path, pictures, *, times_ms=None, codec="libx264", sound_from_s=None, options=None, setup=None
):
    """A video at 50 frames a second, or at given times, with a second of tone if asked."""
    height, width = (side // 2 * 2 for side in pictures[0].shape)
    index_first = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(path, "w", container_options=index_first) as container:
        container.metadata["title"] = "Zoe"
        video = container.add_stream(codec, rate=50, options=options or {})
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.bit_rate = width, height, 8_000_000
        encoder.pix_fmt = {"mjpeg": "yuvj420p", "rawvideo": "bgr24"}.get(codec, "yuv420p")
        tick = encoder.time_base = Fraction(1, 1000 if times_ms else 50)
        if setup:
            setup(video)
        if sound_from_s is not None:
            audio = container.add_stream("pcm_s16le", rate=8000, layout="mono")
            tone = (8000 * np.sin(np.arange(8000) * 0.3)).astype(np.int16)
            block = av.AudioFrame.from_ndarray(tone[None], format="s16", layout="mono")
            block.sample_rate, block.time_base = 8000, Fraction(1, 8000)
            block.pts = round(sound_from_s * 8000)
            container.mux(audio.encode(block))
        for stamp, picture in zip(times_ms or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.dstack([picture[:height, :width]] * 3), "rgb24")
            frame.pts, frame.time_base = stamp, tick
            container.mux(video.encode(frame))
        container.mux(video.encode(None))
    return path


def write_ult(path, lines, **changes):
    """An AAA export of (frame, scan line, sample) data."""
    parameters = {
        "NumVectors": lines.shape[1],
        "PixPerVector": lines.shape[2],
        "ZeroOffset": 20,
        "BitsPerPixel": 8,
        "Angle": 0.025,
        "PixelsPerMm": 2.5,
        "FramesPerSec": 50,
        "TimeInSecsOfFirstFrame": 0,
    } | changes
    path.write_bytes(lines.tobytes())
    text = "".join(f"{name}={value}\n" for name, value in parameters.items() if value is not None)
    path.with_name(f"{path.stem}US.txt").write_text(text)
    return path


def write_label_folder(folder, pictures, points):
    """Pictures ``img0.png``, ... and their labels, as DeepLabCut saves them."""
    folder.mkdir(parents=True)
    rows = [
        ["scorer", *["me"] * 28],
        ["bodyparts", *np.repeat(BODY_PARTS, 2)],
        ["coords", *"xy" * 14],
    ]
    for number, (picture, frame) in enumerate(zip(pictures, points, strict=True)):
        Image.fromarray(picture).save(folder / f"img{number}.png")
        cells = ["" if np.isnan(value) else f"{value:.4f}" for value in frame.ravel()]
        rows.append([f"labeled-data\\{folder.name}\\img{number}.png", *cells])
    table = folder / "CollectedData_me.csv"
    table.write_text("".join(",".join(row) + "\n" for row in rows))
    return table


def distances(contours, truth):
    return np.array(
        [dorsum.mean_sum_of_distances(*two) for two in zip(contours, truth, strict=True)]
    )

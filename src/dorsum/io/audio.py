"""Sound, from a file of its own or from inside a video."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np

from dorsum.core.arrays import Floats
from dorsum.core.recording import Audio
from dorsum.io.containers import open_container

MAX_DRIFT_S = 0.02
"""A longer hole in a sound's time stamps is filled with silence, to keep it on the clock."""


def read_audio(path: Path) -> tuple[Audio | None, float | None]:
    """A file's first sound track, and its first sample's time stamp. Both None if it has none."""
    with open_container(path) as container:
        first = next(container.decode(audio=0), None) if container.streams.audio else None
    if first is None:
        return None, None
    rate_hz, start_s = first.sample_rate, first.time or 0.0

    def stream() -> Iterator[Floats]:
        to_floats = av.AudioResampler("flt", rate=rate_hz)
        given = 0
        with open_container(path) as container:
            for frame in chain(container.decode(audio=0), [None]):
                for block in to_floats.resample(frame):
                    samples = block.to_ndarray().reshape(block.samples, -1)
                    hole = round(((block.time or 0.0) - start_s) * rate_hz) - given
                    if hole > MAX_DRIFT_S * rate_hz:
                        for done in range(0, hole, rate_hz):
                            yield np.zeros((min(rate_hz, hole - done), samples.shape[1]), "f4")
                        given += hole
                    given += block.samples
                    yield samples

    return Audio(rate_hz, stream), start_s

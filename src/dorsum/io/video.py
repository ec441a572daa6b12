"""Video files, with their own time stamps."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter
from av.video.stream import VideoStream

from dorsum.core.arrays import Image, Ints
from dorsum.core.errors import FileError
from dorsum.core.frames import MAX_PIXELS, Frames, Geometry, even_times, spread
from dorsum.core.recording import Recording
from dorsum.io.audio import read_audio
from dorsum.io.containers import open_container
from dorsum.io.files import fingerprint

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts", ".m2ts"),
    *(".ts", ".flv", ".ogv", ".dv", ".mxf", ".h264"),
)
_NO_STAMP = -(2**62)
_LUMA_FIRST = ("yuv420p", "yuv422p", "yuv444p", "yuv411p", "nv12")
_TO_FULL_RANGE = ((np.arange(256) - 16) * 255 / 219).round().clip(0, 255).astype(np.uint8)


def read_video(path: Path, *, fps: float | None = None) -> Recording:
    """Index a video without decoding it. `fps` replaces its time stamps with a steady rate."""
    with open_container(path) as container:
        stream = _picture_stream(path, container)
        video = _index(path, container, stream)
        stamps_s = video.stamps * float(stream.time_base or 0)
        aspect = float(stream.sample_aspect_ratio or 1)
    audio, start_s = read_audio(path)
    if fps is not None:
        times_s = even_times(len(stamps_s), fps)
    elif (np.diff(stamps_s) > 0).all() and video.stamps[0] != _NO_STAMP:
        times_s = stamps_s - (stamps_s[0] if start_s is None else start_s)
    else:
        raise FileError(path, "has no usable time stamps; give its frame rate with --fps")
    if aspect != 1 and video.is_on_its_side():
        aspect = 1 / aspect
    frames = Frames(video, times_s, (path.name,), Geometry(pixel_aspect=aspect), fingerprint(path))
    return Recording(path.stem, frames, audio)


def _picture_stream(path: Path, container: InputContainer) -> VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, VideoStream):
        raise FileError(path, "holds no video")
    if stream.codec_context is None:
        raise FileError(path, "is damaged, or uses a video codec that Dorsum cannot decode")
    if stream.width * stream.height > MAX_PIXELS:
        raise FileError(path, f"has frames over the limit of {MAX_PIXELS // 10**6} million pixels")
    stream.codec_context.options = {"err_detect": "explode"}  # Never paper over damage.
    return stream


def _index(path: Path, container: InputContainer, stream: VideoStream) -> "_Video":
    # AVI stores only the order of decoding. FFmpeg's guess at the rest is late and shuffled.
    is_avi = container.format.name == "avi"
    is_bare = container.format.name in ("h264", "hevc")
    stamps, keys = array("q"), array("q")
    packets, end_s, first_stamp = 0, 0.0, None
    for packet in container.demux():
        if not packet.size:
            continue
        stamp = packet.dts if is_avi else packet.pts
        if stamp is not None and packet.time_base:
            end_s = max(end_s, (stamp + (packet.duration or 0)) * float(packet.time_base))
        if packet.stream_index != stream.index:
            continue
        if packet.is_corrupt:
            raise FileError(path, f"is damaged or cut short at frame {packets}")
        stamp = _NO_STAMP if stamp is None or is_bare else stamp
        if packet.is_keyframe:
            keys.append(packets)
            first_stamp = stamp if first_stamp is None else first_stamp
        # What precedes the first key frame cannot be decoded; what an edit list cuts is not shown.
        if (
            first_stamp is not None
            and not packet.is_discard
            and not _NO_STAMP < stamp < first_stamp
        ):
            stamps.append(stamp)
        packets += 1
    if not stamps:
        raise FileError(path, "holds no video frames")
    if is_avi:
        promised_s = stream.frames * float(stream.time_base or 0)
    else:
        promised_s = 0 if is_bare else (container.duration or 0) / av.time_base
    if promised_s - end_s > max(0.25, 3 * end_s / len(stamps)):
        raise FileError(path, f"is cut short: it holds {end_s:.2f} s of {promised_s:.2f} s")
    return _Video(path, np.sort(stamps), np.array([*keys, packets]))


@dataclass(frozen=True, eq=False)
class _Video:
    path: Path
    stamps: Ints
    """Each frame's time stamp, in the order shown."""
    keys: Ints
    """The number of each packet at which decoding can start, and then the number of packets."""

    def stream(self) -> Iterator[Image]:
        with open_container(self.path) as container:
            stream = _picture_stream(self.path, container)
            if stream.width * stream.height > 640 * 480:  # Threads only slow smaller frames.
                stream.thread_type = "AUTO"
            packets = (p for p in container.demux(stream) if p.size)
            count = 0
            for image in self._images(_decode(stream, islice(packets, self.keys[0], None))):
                count += 1
                if count <= len(self.stamps):
                    yield image
        if count != len(self.stamps):
            raise FileError(
                self.path, f"is damaged: it lists {len(self.stamps)} frames but holds {count}"
            )

    def sample(self, count: int) -> list[Image]:
        groups = spread(len(self.keys) - 1, count)
        each = -(-count // len(groups))
        frames: list[av.VideoFrame] = []
        with open_container(self.path) as container:
            stream = _picture_stream(self.path, container)
            packets = (p for p in container.demux(stream) if p.size)
            position = 0
            for group in groups:
                start, stop = (int(key) for key in self.keys[group : group + 2])
                stride = max((stop - start) // each, 1)
                if len(groups) > 2:  # The groups span the file, so the start of each will do.
                    stride = min(stride, 12)
                stop = min(stop, start + (each - 1) * stride + 1)
                run = islice(packets, start - position, stop - position)
                frames += islice(_decode(stream, run), 0, None, stride)
                stream.codec_context.flush_buffers()
                position = stop
            images = list(self._images(frames[i] for i in spread(len(frames), count)))
        return images or list(islice(self.stream(), count))

    def is_on_its_side(self) -> bool:
        with open_container(self.path) as container:
            frames = container.decode(_picture_stream(self.path, container))
            return any(round(frame.rotation / 90) % 2 for frame in islice(frames, 1))

    def _images(self, frames: Iterable[av.VideoFrame]) -> Iterator[Image]:
        reformatter = VideoReformatter()
        size = turns = None
        for frame in frames:
            if frame.is_corrupt:
                raise FileError(self.path, f"is damaged near {frame.time or 0:.2f} s")
            if turns is None:
                size, turns = (frame.width, frame.height), round(frame.rotation / 90) % 4
            if size != (frame.width, frame.height):
                raise FileError(self.path, "changes its picture size part of the way through")
            if frame.format.name in _LUMA_FIRST and frame.color_range != ColorRange.JPEG:
                # Several times as fast as FFmpeg's conversion, with the same result.
                plane = frame.planes[0]
                luma = np.asarray(plane).reshape(-1, plane.line_size)
                image = cv2.LUT(luma[: frame.height, : frame.width], _TO_FULL_RANGE)
            else:
                image = reformatter.reformat(frame, format="gray").to_ndarray()
            yield np.ascontiguousarray(np.rot90(image, turns)) if turns else image


def _decode(stream: VideoStream, packets: Iterable[Any]) -> Iterator[av.VideoFrame]:
    for packet in packets:
        yield from stream.decode(packet)
    yield from stream.decode(None)

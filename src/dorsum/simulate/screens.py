"""The same ultrasound picture as other screens would show it, to test that tracking holds up."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from dorsum.core.arrays import Floats, Image

Shown = tuple[Image, Callable[[Floats], Floats]]
"""The new picture, and the way from its (..., xy) points back to the original's."""


def _in_place(points: Floats) -> Floats:
    return points


def flipped(picture: Image, *, mirrored: bool, upside_down: bool) -> Shown:
    flips = np.array([mirrored, upside_down])
    last = np.subtract(picture.shape[::-1], 1)
    turned = np.flip(picture, tuple(1 - np.flatnonzero(flips)))
    return np.ascontiguousarray(turned), lambda points: np.where(flips, last - points, points)


def dimmed(picture: Image) -> Shown:
    return (picture / 3).round().astype(np.uint8), _in_place


def framed(picture: Image, *, level: int) -> Shown:
    """In a wide plain border."""
    return np.pad(picture, 80, constant_values=level), lambda points: points - 80


def surrounded(picture: Image, *, level: int) -> Shown:
    """With the black around the fan repainted, right up to the fan's edge."""
    black = np.pad((picture <= 3) | (picture >= 245), 1, constant_values=True)
    _, areas = cv2.connectedComponents(black.view(np.uint8), connectivity=4)
    outside = (areas == areas[0, 0])[1:-1, 1:-1] & (picture <= 3)
    return np.where(outside, np.uint8(level), picture), _in_place


def on_scanner_screen(picture: Image, *, level: int = 0) -> Shown:
    """Off centre on a 1280×720 screen with a title bar, settings, a ruler and a grey ramp."""
    zoom = min(760 / picture.shape[1], 570 / picture.shape[0])
    size = np.round(np.multiply(picture.shape[::-1], zoom)).astype(int)
    corner = np.array([300, 90])
    screen = np.full((720, 1280), level, np.uint8)
    screen[corner[1] :, corner[0] :][: size[1], : size[0]] = cv2.resize(picture, size.tolist())
    ink = 255 if level < 128 else 0
    screen[:48] = 90
    screen[120:420, 1200:1225] = np.linspace(255, 0, 300)[:, None]
    cv2.putText(screen, "SPEECH LAB    ID 0042    MI 0.9  TIS 0.2", (20, 34), 0, 0.9, 255, 2)
    for row, text in enumerate(["Freq 5.0 MHz", "Depth 9.0 cm", "Gain 55 %", "Dyn 70 dB"] * 3):
        cv2.putText(screen, text, (90, 110 + 32 * row), 0, 0.8, ink, 2, cv2.LINE_AA)
    cv2.putText(screen, "FR 60 Hz", (320, 620), 0, 0.8, 255, 2, cv2.LINE_AA)
    for y in range(110, 660, 30):
        cv2.line(screen, (1075, y), (1090, y), ink, 2)
    scale = size / picture.shape[::-1]
    return screen, lambda points: (points - corner + 0.5) / scale - 0.5


def captured(picture: Image) -> Shown:
    """On a scanner's screen, through an analogue cable and JPEG: no level is flat any more."""
    screen, back = on_scanner_screen(picture)
    noisy = 12 + 0.9 * screen + np.random.default_rng(0).normal(0, 3, screen.shape)
    _, jpeg = cv2.imencode(
        ".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 75]
    )
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)), back


SCREENS: dict[str, Callable[[Image], Shown]] = {
    "mirrored": partial(flipped, mirrored=True, upside_down=False),
    "upside down": partial(flipped, mirrored=False, upside_down=True),
    "white border": partial(framed, level=255),
    "white surround": partial(surrounded, level=255),
    "grey surround": partial(surrounded, level=128),
    "1280×720 screen with text": on_scanner_screen,
    "the same on white": partial(on_scanner_screen, level=255),
    "the same with noise": captured,
    "a third of the brightness": dimmed,
}

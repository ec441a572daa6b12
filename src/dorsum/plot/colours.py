"""The colours of every picture. They stay distinct for colour-blind readers."""

from dorsum.core.track import Status

STATUS_RGB = {
    Status.OK: (0, 200, 160),
    Status.DOUBTFUL: (255, 170, 0),
    Status.MISSING: (225, 70, 70),
    Status.EDITED: (90, 170, 255),
}
OTHER_PARTS_RGB = (230, 130, 230)

"""Names for the kinds of array used throughout.

They leave the element type open, because OpenCV's and PyAV's annotations do not preserve it.
"""

from typing import Any

from numpy.typing import NDArray

Image = NDArray[Any]
"""8-bit grey pixels: (row, column), or (time, row, column) for a stack."""

Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]

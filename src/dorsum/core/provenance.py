"""How a result was made."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from dorsum.core.version import __version__


@dataclass(frozen=True)
class Provenance:
    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """What was asked for, and what the method chose by itself. Only JSON's types."""
    input_fingerprint: str = ""
    dorsum_version: str = __version__

    def as_attributes(self) -> dict[str, str]:
        """Flat text, which is all that netCDF can store beside an array."""
        return {**asdict(self), "parameters": json.dumps(dict(self.parameters))}

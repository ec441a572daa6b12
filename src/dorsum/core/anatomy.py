"""The points that a tongue track holds, in order."""

TONGUE_POINTS = 11
"""The tongue's points come first, from the vallecula at the root to the tip."""

TONGUE_LANDMARKS = (
    *(("tongue", point) for point in range(TONGUE_POINTS)),
    ("hyoid", 0),
    ("mandible", 0),
    ("short_tendon", 0),
)
"""The (part, point) of each landmark."""

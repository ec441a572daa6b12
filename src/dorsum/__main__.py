"""``python -m dorsum``."""

from dorsum.cli.main import main

main()

"""Where a book's team is: its time zone, and the server of its map's pictures."""

import re
import zoneinfo
from functools import cache
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from taskbook.errors import printable

# The first group goes into a header, so it must hold nothing but a scheme, a host and a port.
TILE_ADDRESS = re.compile(r"(https?://[A-Za-z0-9.-]+(?::[0-9]{1,5})?)/[!-~]+")


@cache
def time_zones() -> list[str]:
    """Return the name of every zone, in order."""
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def _known_zone(name: str) -> str:
    if name and name not in time_zones():
        raise ValueError(f'There is no time zone "{printable(name)}". One is Africa/Nairobi')
    return name


def _tile_address(address: str) -> str:
    has_places = all(place in address for place in ("{z}", "{x}", "{y}"))
    if address and not (has_places and TILE_ADDRESS.fullmatch(address)):
        raise ValueError("Give an address such as https://tiles.example.org/{z}/{x}/{y}.png")
    return address


def tile_server(address: str) -> str:
    """Return the scheme, host and port of a checked address, or "" if it is empty."""
    match = TILE_ADDRESS.fullmatch(address)
    return match[1] if match else ""


TimeZone = Annotated[str, AfterValidator(_known_zone)]
TileAddress = Annotated[str, StringConstraints(max_length=500), AfterValidator(_tile_address)]

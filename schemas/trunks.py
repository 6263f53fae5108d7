"""Define a trunk, which is a run of consecutive kept ticks of one recording."""

import msgspec

# The side of a stored frame, unless ingest.frame_size gives another.
FRAME_SIZE = 128
# This is a trunk's screen if nothing tells the game's state.
UNKNOWN_SCREEN = "unknown"

Inventory = dict[str, int]


class Event(msgspec.Struct, frozen=True):
    """One of the game's counters rose by `count` on line `tick`."""

    tick: int
    kind: str
    name: str
    count: int


class Tally(msgspec.Struct, frozen=True):
    """A tally is the total of one counter over some stretch of play."""

    kind: str
    name: str
    count: int


class Pose(msgspec.Struct, frozen=True):
    x: float
    y: float
    z: float
    yaw: float
    pitch: float


class Span(msgspec.Struct, frozen=True, omit_defaults=True):
    """A span is a range of bytes in an archive."""

    offset: int
    size: int
    # A store verifies the bytes that it reads against this. The trunks of 1.0.0 have none.
    crc32: int | None = None


class Trunk(msgspec.Struct, frozen=True):
    # These five lists have one entry for each kept tick.
    ticks: list[int]
    buttons: list[int]
    pitch: list[float]
    yaw: list[float]
    gui: list[bool]

    events: list[Event]
    inventory: Inventory
    inventory_after: Inventory
    # What the observation shows: "world", "inventory", "menu", or the block in use, such as "furnace".
    screen: str
    pose: Pose | None
    pose_after: Pose | None

    # Both are empty while the recording waits for its video.
    frames: Span
    observation: Span
    # The two inventories as the log lists them, if that is without what is on the cursor or in the crafting grid.
    listed: Inventory | None = None
    listed_after: Inventory | None = None

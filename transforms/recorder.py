"""Write play in the VPT format: an H.264 video, and a log with one line a frame."""

from collections.abc import Iterable
from typing import Any, BinaryIO, NamedTuple

import av
import msgspec

from ..schemas.actions import KEYS, MOUSE_BUTTONS, TICKS_PER_SECOND
from ..schemas.trunks import Inventory
from .video.pictures import Pixels

# One thread, because x264's output depends on the number.
_X264 = {"preset": "veryfast", "crf": "16", "threads": "1"}


class Moment(NamedTuple):
    """The state before a tick, and the buttons pressed on it."""

    frame: Pixels
    inventory: Inventory
    # Cumulative, as `kind:name`.
    counters: dict[str, int]
    buttons: list[str]


def write_recording(moments: Iterable[Moment], agent: str, video: BinaryIO, log: BinaryIO) -> None:
    """`agent` names the program that played."""
    with av.open(video, "w", format="mp4") as container:
        stream = container.add_stream("h264", TICKS_PER_SECOND, _X264)
        held: list[str] = []
        slot = 0
        for tick, moment in enumerate(moments):
            if not tick:
                stream.height, stream.width = moment.frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(moment.frame.copy(), "rgb24")))
            log.write(msgspec.json.encode(_line(tick, moment, held, slot) | {"agent": agent}) + b"\n")
            held = moment.buttons
            slot = next((int(button[-1]) - 1 for button in held if button.startswith("hotbar.")), slot)
        container.mux(stream.encode())


def _line(tick: int, moment: Moment, held: list[str], slot: int) -> dict[str, Any]:
    def pressed(names: dict[Any, str], *, new: bool) -> list[Any]:
        return [name for name, button in names.items() if button in moment.buttons and not (new and button in held)]

    still = dict.fromkeys(("x", "y", "dx", "dy", "scaledX", "scaledY", "dwheel"), 0.0)
    return {
        "mouse": still | {"buttons": pressed(MOUSE_BUTTONS, new=False), "newButtons": pressed(MOUSE_BUTTONS, new=True)},
        "keyboard": {"keys": pressed(KEYS, new=False), "newKeys": pressed(KEYS, new=True), "chars": ""},
        "isGuiOpen": False,
        "isGuiInventory": False,
        "hotbar": slot,
        "tick": tick,
        "milli": tick * 1000 // TICKS_PER_SECOND,
        "inventory": [{"type": name, "quantity": count} for name, count in moment.inventory.items()],
        "stats": {f"minecraft.{key.replace(':', ':minecraft.')}": count for key, count in moment.counters.items()},
    }

"""Find the signs that a recording's actions are incomplete, or that it is not Minecraft at 20 ticks a second."""

import math
import statistics
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from ...schemas.actions import BIT, ESCAPE, KEYS, MOVING, TICKS_PER_SECOND
from .log import Log

# A sign must show on so many ticks before it counts.
_ENOUGH_TICKS = 20
# Unknown keys on more of the ticks are part of the play. Players do press F3 or Tab now and then.
_UNKNOWN_KEY_SHARE = 0.05
# Speeds are in blocks a tick. A player walks 0.22 and swims 0.1, and the fastest horse runs 0.73.
_SLOWEST, _FASTEST = 0.085, 0.8
# A player slides or flies on for up to so many ticks after the last key.
_MOMENTUM_TICKS = 10
_TICK_TOLERANCE = 0.2
# Simulators label one frame a tick with 30 frames a second.
_SIMULATORS_RATE = 30
_LARGEST_STACK = 64
# Width over height, from 5:4 to the widest monitors.
_NARROWEST, _WIDEST = 1.2, 3.6


def unknown_keys(log: Log) -> dict[int, list[str]]:
    """Return the keys without an action that are held outside menus, by tick. Rare presses give nothing."""
    held = {
        tick: keys
        for tick, line in enumerate(log.lines)
        if line and line.keyboard and not line.is_gui_open
        if (keys := [key for key in line.keyboard.keys if key not in KEYS and key != ESCAPE])
    }
    return held if len(held) >= max(_ENOUGH_TICKS, _UNKNOWN_KEY_SHARE * len(log.lines)) else {}


def doubts_about(log: Log, frame_rate: float, width: int, height: int) -> list[str]:
    """Return one warning for each sign, with its likely cause. Without a video, the last three are 0."""
    speeds = _speeds(log)
    return [*_missing_input(log, speeds), *_another_game(log, speeds, frame_rate, width, height)]


def _missing_input(log: Log, speeds: dict[int, float]) -> Iterator[str]:
    if held := unknown_keys(log):
        names = Counter(key[:40] for keys in held.values() for key in keys).most_common(4)
        yield (
            f"unknown keys ({', '.join(name for name, _ in names)}) are held on {len(held):,} ticks, and make no "
            "action: if the controls were changed, give the keys their actions in ingest.keys"
        )
    moving = [tick for tick, speed in speeds.items() if speed >= _SLOWEST]
    keyless = sum(
        not any(action.buttons & MOVING for action in log.actions[max(tick - _MOMENTUM_TICKS, 0) : tick + 1])
        for tick in moving
    )
    if keyless >= max(_ENOUGH_TICKS, len(moving) / 2):
        yield (
            f"the player walks on {keyless:,} ticks with no movement key logged: the recorder may have missed the "
            "keyboard, or a controller was used"
        )
    for device in ("mouse", "keyboard"):
        if log.repairs[f"null_{device}"] > len(log.lines) / 2:
            yield f"most lines of the log lack the field `{device}`, so its actions are missing"
    if any(event.kind == "pickup" for event in log.events) and not any(line and line.inventory for line in log.lines):
        yield "the inventory is empty on every line although items are picked up, so the recorder did not log it"


def _another_game(log: Log, all_speeds: dict[int, float], frame_rate: float, width: int, height: int) -> Iterator[str]:
    signs = []
    if tick_ms := _tick_ms(log):
        if abs(tick_ms * log.rate / 1000 - 1) > _TICK_TOLERANCE:
            signs.append(f"by `milli`, the log has {1000 / tick_ms:.3g} lines a second (see ingest.tick_rate)")
    elif frame_rate and all(abs(frame_rate - known) > 1 for known in (log.rate, _SIMULATORS_RATE)):
        signs.append(f"the video has {frame_rate:.3g} frames a second (see ingest.tick_rate)")
    # An agent's recording names its player, and may well be of another world.
    if log.agent is None:
        walking = BIT["forward"] | BIT["sneak"]
        walks = ((speed, log.actions[tick].buttons & walking) for tick, speed in all_speeds.items())
        speeds = [speed for speed, buttons in walks if speed and buttons == BIT["forward"]]
        # Much of a player's walking is against a wall or through water, so the fastest stretches tell.
        if len(speeds) >= _ENOUGH_TICKS and (max(speeds) < _SLOWEST or statistics.median(speeds) > _FASTEST):
            signs.append(f"the player walks {statistics.median(speeds):.2g} blocks a line, not 0.22")
        inventories = {id(line.inventory): line.inventory for line in log.lines if line and line.inventory}
        if (
            largest := max((stack.quantity for own in inventories.values() for stack in own), default=0)
        ) > _LARGEST_STACK:
            signs.append(f"a stack holds {largest:,} items")
        if width and not log.is_converted and not _NARROWEST <= width / height <= _WIDEST:
            signs.append(f"the picture is {width}x{height}, which is not the shape of a game's window")
    if signs:
        yield f"this may not be Minecraft at {log.rate:g} ticks a second: {', and '.join(signs)}"


def _tick_ms(log: Log) -> float:
    """Return the usual time between lines, or 0 if the log has no clock."""
    clocks = [
        line.milli if line and type(line.milli) in (int, float) and abs(line.milli) < 1e18 else None
        for line in log.lines
    ]
    steps = [after - before for before, after in pairwise(clocks) if before is not None and after is not None]
    return max(statistics.median(steps), 0) if len(steps) >= _ENOUGH_TICKS else 0


def _speeds(log: Log) -> dict[int, float]:
    """Return how far the player moves over the ground on each tick outside menus, as far as the log tells."""
    return {
        tick: math.hypot(after.xpos - line.xpos, after.zpos - line.zpos) * log.rate / TICKS_PER_SECOND
        for tick, (line, after) in enumerate(pairwise(log.lines))
        if line and after and not line.is_gui_open
        if line.xpos is not None and line.zpos is not None and after.xpos is not None and after.zpos is not None
    }

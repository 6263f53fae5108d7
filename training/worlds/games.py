"""Define what differs between the worlds: how each is started, and which actions it has."""

import os
import sys
from pathlib import Path
from random import Random

from ...schemas.actions import BIT, BUTTONS, button_mask, button_names
from ...schemas.decoded_actions import CAMERA_BINS, Action
from ...schemas.luanti import CONTROLS
from ...schemas.play import WorldName
from ...schemas.settings import PlaySettings
from .. import crafter, luanti
from ..crafter.controls import ACTIONS, action_of, buttons_of
from .bridge import Bridge

_OWN_WORLDS = {"crafter": crafter, "luanti": luanti}
# These are the buttons that a world has no key for.
_LACKING = {"minestudio": BIT["drop"] | BIT["swapHands"], "luanti": button_mask(set(BUTTONS) - set(CONTROLS))}


def open_world(name: WorldName, python: str | None, settings: PlaySettings) -> Bridge:
    """Return a world, which starts at its first reset. `python` is its interpreter, if that is not this one."""
    # A game has no use for a key.
    environment = {key: value for key, value in os.environ.items() if not key.endswith(("_KEY", "_TOKEN"))}
    if name in _OWN_WORLDS:
        module = [_OWN_WORLDS[name].__name__]
    else:
        module, environment["PYTHONPATH"] = ["guest", name], str(Path(__file__).parent)
    command = [python or sys.executable, "-m", *module]
    return Bridge(command, environment, settings.reset_timeout_s, settings.step_timeout_s)


def as_taken(world: WorldName, action: Action) -> Action:
    """Return what the world makes of an action, and so what a recording must say."""
    if world == "crafter":
        return _crafter_action(action_of(button_names(action.buttons)))
    return action._replace(buttons=action.buttons & ~_LACKING.get(world, 0))


def random_action(world: WorldName, rng: Random) -> Action:
    """Draw uniformly from the world's actions."""
    if world == "crafter":
        return _crafter_action(rng.choice(ACTIONS))
    return Action(rng.getrandbits(len(BUTTONS)), rng.randrange(CAMERA_BINS**2))


def _crafter_action(name: str) -> Action:
    return Action(sum(BIT[button] for button in buttons_of(name)))

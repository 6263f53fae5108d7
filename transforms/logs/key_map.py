"""Give the keys of a home-made recorder, or of other controls, the names that the default controls have."""

import functools
from collections.abc import Iterable, Mapping

from ...schemas.actions import KEY_OF
from .lines import Line

_PREFIX = "key.keyboard."


def apply_key_map(lines: Iterable[Line], actions: Mapping[str, str]) -> None:
    """Rename the keys in `lines`. `actions` is the setting ingest.keys, in which an empty action is none."""
    by_name = {_plain(key): action for key, action in actions.items()}
    rebound = {KEY_OF[action] for action in by_name.values() if action}

    @functools.cache
    def renamed(keys: tuple[str, ...]) -> tuple[str, ...]:
        # An action that has got a key has lost its default one, which is then as unknown as any other.
        names = (by_name.get(_plain(key)) for key in keys)
        return tuple(
            KEY_OF[action] if action else _plain(key) if key in rebound else key
            for key, action in zip(keys, names, strict=True)
            if action != ""
        )

    for line in lines:
        if line.keyboard and not line.action:
            line.keyboard.keys = renamed(line.keyboard.keys)


def _plain(key: str) -> str:
    return key.strip().casefold().removeprefix(_PREFIX)

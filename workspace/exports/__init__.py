"""This is the table of the formats that a release can be exported to. Each is one module."""

from . import chat, lerobot, sharegpt

EXPORTS = {"chat": chat.FORMAT, "sharegpt": sharegpt.FORMAT, "lerobot": lerobot.FORMAT}

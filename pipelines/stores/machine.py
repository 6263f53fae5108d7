"""Tell whether a process id from a store means a process here."""

import functools
import os
import socket
from contextlib import suppress


@functools.cache
def machine_id() -> str:
    """Containers may share a host's name, but not its process ids."""
    with suppress(OSError):
        return f"{socket.gethostname()} {os.readlink('/proc/self/ns/pid')}"
    return socket.gethostname()

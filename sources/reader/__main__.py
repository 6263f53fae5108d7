"""Read recordings in a child process. To each order it sends its phase now and then, and last a result or an error."""

import gc
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from ...runtime.processes import follow_parent
from ...schemas.errors import BadRecording, DamagedError, OmnijarvisError, for_user
from .recording import Done, Phase, ReadOrder, store_recording

_BEATS_PER_HANG = 20


def _carry_out(order: ReadOrder, worker: Connection) -> Done | Exception:
    sent_at, sent = 0.0, None

    def on_progress(phase: Phase) -> None:
        nonlocal sent_at, sent
        if phase != sent or time.monotonic() - sent_at > order.settings.hang_s / _BEATS_PER_HANG:
            sent_at, sent = time.monotonic(), phase
            worker.send(phase)

    try:
        on_progress("fetching")
        return store_recording(order, on_progress)
    except (BadRecording, DamagedError) as error:
        return error
    except (OmnijarvisError, OSError) as error:
        return OmnijarvisError(str(for_user(error)))
    except Exception:
        return RuntimeError(f"reading {order.listing.location} failed:\n{traceback.format_exc()}")


if __name__ == "__main__":
    follow_parent(int(sys.argv[1]))
    gc.freeze()
    # A log is many small records, none of which is in a cycle.
    gc.set_threshold(100_000)
    with Connection(int(sys.argv[2])) as connection, suppress(EOFError, ConnectionError):
        while True:
            connection.send(_carry_out(connection.recv(), connection))

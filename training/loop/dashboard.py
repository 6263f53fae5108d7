"""Write a run's figures for TensorBoard while it trains."""

import io
import textwrap
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from ...schemas.training import Reading
from ...workspace.stores import Store

_SECONDS_A_POINT = 5.0
# An object in a bucket cannot grow, so there the whole file is written each time.
_SECONDS_AN_UPLOAD = 60.0
_protos: Any = event_pb2


class Dashboard:
    def __init__(self, files: Store, folder: str, start: Reading) -> None:
        """Begin a file of events. TensorBoard then drops what an earlier attempt has logged after `start`."""
        self._files, self._key = files, f"{folder}/events.out.tfevents.{time.time():.6f}.omnijarvis"
        self._unsaved, self._losses, self._last = io.BytesIO(), list[float](), start
        self._plotted_at = self._uploaded_at = time.monotonic()
        self._add(file_version="brain.Event:2")
        self._add(step=start.step + bool(start.step), session_log=_protos.SessionLog(status=_protos.SessionLog.START))

    def add_step(self, total: Reading, loss: float, rate: float, *, due: bool) -> None:
        """Note a step. A point is plotted if one is `due`, or if the last one is a few seconds old."""
        self._losses.append(loss)
        if not due and time.monotonic() - self._plotted_at < _SECONDS_A_POINT:
            return
        seconds = max(total.seconds - self._last.seconds, 1e-9)
        figures = {
            "train/loss": sum(self._losses) / len(self._losses),
            "train/learning_rate": rate,
            "speed/frames_or_tokens_a_second": (total.units - self._last.units) / seconds,
            "speed/share_waiting_for_data": (total.waited - self._last.waited) / seconds,
        }
        self._losses, self._last, self._plotted_at = [], total, time.monotonic()
        self.add_figures(total.step, figures)

    def add_figures(self, step: int, figures: Mapping[str, float], texts: Mapping[str, str] = {}) -> None:
        for tag, value in figures.items():
            self._add(step=step, summary=summary.scalar(tag, value))
        for tag, text in texts.items():
            # TensorBoard shows Markdown, in which an indented block is plain text.
            self._add(step=step, summary=summary.text(tag, textwrap.indent(text, "    ")))
        if not self._files.remote or time.monotonic() - self._uploaded_at >= _SECONDS_AN_UPLOAD:
            self.save()

    def save(self) -> None:
        if self._files.remote:
            self._files.write(self._key, self._unsaved.getvalue())
            self._uploaded_at = time.monotonic()
            return
        # TensorBoard keeps the file open, so it must grow and not be replaced.
        (path := Path(self._files.locate(self._key))).parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(self._unsaved.getvalue())
        self._unsaved = io.BytesIO()

    def _add(self, **fields: Any) -> None:
        RecordWriter(self._unsaved).write(_protos.Event(wall_time=time.time(), **fields).SerializeToString())

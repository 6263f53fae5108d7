"""Fetch one file over HTTP, with time-outs, bounded retries, respect for rate limits, and a size check."""

import re
import tempfile
import time
from collections.abc import Mapping
from typing import IO, BinaryIO

import requests

from ..schemas.errors import BadRecording, OmnijarvisError
from ..schemas.settings import IngestSettings
from .base import OnProgress, too_large

_CHUNK = 1 << 16
_PASSING_STATUSES = (408, 425, 429)
_LONGEST_PAUSE_S = 20.0
# The Hub counts requests in windows of five minutes. Waiting for the next one is no failed attempt.
_LONGEST_WAIT_S, _MOST_WAITS = 600, 12
_SESSION = requests.Session()


class _RateLimited(Exception):
    """The server has said for how many seconds it will refuse requests."""

    def __init__(self, seconds: int) -> None:
        self.seconds = seconds


def download(
    url: str,
    file: IO[bytes],
    limit: int,
    settings: IngestSettings,
    on_progress: OnProgress = lambda: None,
    headers: Mapping[str, str] = {},
) -> dict[str, str]:
    """Fill `file` and rewind it, or raise BadRecording. Return the addresses in the header `Link`, by relation."""
    failures, waits = 0, 0
    while True:
        file.seek(0)
        file.truncate()
        try:
            links = _fetch(url, headers, file, limit, settings.timeout_s, on_progress)
        except _RateLimited as refusal:
            if (waits := waits + 1) > _MOST_WAITS or refusal.seconds > _LONGEST_WAIT_S:
                raise _failed(url, f"HTTP 429, and the rate limit holds for {refusal.seconds:,} s more") from None
            _pause(refusal.seconds + 0.5, on_progress)
        except BadRecording as error:
            if not error.passing or (failures := failures + 1) == settings.attempts:
                raise
            _pause(min(0.25 * 2**failures, _LONGEST_PAUSE_S), on_progress)
        else:
            file.seek(0)
            return links


def download_to_disk(
    url: str, limit: int, settings: IngestSettings, on_progress: OnProgress, headers: Mapping[str, str] = {}
) -> BinaryIO:
    try:
        # The file has no name, so nothing is left of it however the process ends.
        file = tempfile.TemporaryFile()  # noqa: SIM115
        download(url, file, limit, settings, on_progress, headers)
    except OSError as error:
        folder = tempfile.gettempdir()
        raise OmnijarvisError(f"cannot download into {folder}: {error.strerror}; TMPDIR moves it") from None
    return file


def _pause(seconds: float, on_progress: OnProgress) -> None:
    for _ in range(round(seconds / 0.25)):
        on_progress()
        time.sleep(0.25)


def _fetch(
    url: str, headers: Mapping[str, str], file: IO[bytes], limit: int, timeout_s: float, on_progress: OnProgress
) -> dict[str, str]:
    try:
        # On a redirect to another host, the library leaves the header `Authorization` out.
        with _SESSION.get(url, headers=headers, stream=True, timeout=timeout_s) as response:
            _check_status(url, response)
            declared = response.headers.get("Content-Length", "")
            size = 0
            if declared.isdecimal() and int(declared) > limit:
                raise too_large(url, limit)
            # A body that is shorter than its Content-Length raises here.
            for chunk in response.iter_content(_CHUNK):
                on_progress()
                if (size := size + len(chunk)) > limit:
                    raise too_large(url, limit)
                file.write(chunk)
            return {relation: link["url"] for relation, link in response.links.items()}
    except requests.Timeout:
        raise _failed(url, f"no answer within {timeout_s:g} s") from None
    except requests.exceptions.ChunkedEncodingError:
        raise _failed(url, "the connection broke before the whole file had arrived") from None
    except (requests.RequestException, ValueError) as error:
        raise _failed(url, _root_cause(error)) from None


def _check_status(url: str, response: requests.Response) -> None:
    status = response.status_code
    # The Hub's header is as in `RateLimit: "api";r=0;t=55`, where `t` is the time until the limit is lifted.
    waits = f"{response.headers.get('RateLimit', '')};t={response.headers.get('Retry-After', '')}"
    if status == 429 and (wait := re.search(r";\s*t=(\d{1,9})\b", waits)):
        raise _RateLimited(int(wait[1]))
    if status >= 500 or status in _PASSING_STATUSES:
        raise _failed(url, f"HTTP {status}")
    if status in (404, 410):
        raise BadRecording("missing_file", f"{url} is missing on the server (HTTP {status})")
    if status != 200:
        raise BadRecording("download_refused", f"the server refuses {url} (HTTP {status})")


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)


def _failed(url: str, cause: str) -> BadRecording:
    return BadRecording("download_failed", f"{url} could not be downloaded: {cause}", passing=True)

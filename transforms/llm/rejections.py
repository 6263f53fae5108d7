"""What an error from a chat server means."""

import email.utils
import math
import re
import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Meaning = Literal["quota", "rate_limit", "passing", "key", "model", "filtered", "cut_off", "queue_full", "refused"]

_NO_MONEY = re.compile(r"insufficient_quota|credit_balance_exhausted|billing_\w+|(?!rate_|token_)\w+_limit_exceeded")
_FILTERS = ("content_filter", "content_policy_violation", "invalid_prompt")
# OpenAI's answer when reasoning has used up the token limit. It has no code.
_CUT_OFF = "max_tokens or model output limit was reached"
_LONGEST_MESSAGE = 300

# What is cached in place of these errors: they are about one request, which would end the same way again.
STAND_INS: dict[Meaning, dict[str, Any]] = {
    "filtered": {"choices": [{"message": {"content": None}, "finish_reason": "content_filter"}]},
    "cut_off": {"choices": [{"message": {"content": None}, "finish_reason": "length"}]},
}


class Rejection(NamedTuple):
    meaning: Meaning
    message: str


def rejection_of(status: int, body: Any) -> Rejection:
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {"message": error}
    labels = [str(fields.get(name)) for name in ("code", "type")]
    said = " ".join(str(fields.get("message") or fields.get("detail") or "").split())[:_LONGEST_MESSAGE]
    param = f" [{fields['param']}]" if fields.get("param") else ""
    message = f"HTTP {status}: {said}{param}" if said else f"HTTP {status}"
    if status == 402 or (status < 500 and any(map(_NO_MONEY.fullmatch, labels))):
        return Rejection("quota", message)
    if status == 429:
        return Rejection("rate_limit", message)
    if status in (200, 408, 409) or status >= 500:
        return Rejection("passing", message)
    if status == 404 or "model_not_found" in labels:
        return Rejection("model", message)
    if status in (401, 403):
        return Rejection("key", message)
    if "token_limit_exceeded" in labels:
        return Rejection("queue_full", message)
    if _CUT_OFF in said:
        return Rejection("cut_off", message)
    return Rejection("filtered" if any(label in _FILTERS for label in labels) else "refused", message)


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for, or 0."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            date = email.utils.parsedate_tz(value)
            seconds = email.utils.mktime_tz(date) - time.time() if date else 0.0
        if 0 < seconds < math.inf:
            return seconds
    return 0.0

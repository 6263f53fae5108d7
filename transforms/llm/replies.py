"""Read a chat completion, whatever shape the server gave it."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeGuard

from ...schemas.llm import Reply, Request

_THINKING = re.compile(r"^.*</think>", re.DOTALL)
_MOST_TRIES = 20


class Usage(NamedTuple):
    input: int
    output: int
    # The part of the input that the server wrote into its own prompt cache.
    cache_writes: int = 0


def is_completion(body: object) -> TypeGuard[dict[str, Any]]:
    """False for an error in disguise, which must not be cached."""
    if not isinstance(body, dict) or not isinstance(choices := body.get("choices"), list) or not choices:
        return False
    first = choices[0]
    return isinstance(first, dict) and isinstance(first.get("message"), dict) and first.get("finish_reason") != "error"


def usage_of(body: Mapping[str, Any]) -> Usage | None:
    usage = body.get("usage")
    counts = [usage.get(name) for name in ("prompt_tokens", "completion_tokens")] if isinstance(usage, dict) else []
    # Some servers fill the field with zeros.
    if len(counts) == 2 and all(isinstance(count, int) and count >= 0 for count in counts) and counts[0]:
        details = body["usage"].get("prompt_tokens_details")
        written = details.get("cache_write_tokens") if isinstance(details, dict) else None
        return Usage._make([*counts, max(written, 0) if isinstance(written, int) else 0])
    return None


def answers(reply: Reply, request: Request) -> bool:
    """A reply that was cut off is asked for again only once the limit has been raised."""
    return reply.body["choices"][0].get("finish_reason") != "length" or request.max_tokens <= reply.max_tokens


def content_of(reply: Reply) -> str:
    content = reply.body["choices"][0]["message"].get("content")
    if isinstance(content, list):
        content = "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return _THINKING.sub("", content).strip() if isinstance(content, str) else ""


def fault_of(reply: Reply) -> str | None:
    """Why it is unfinished, if it is."""
    choice = reply.body["choices"][0]
    if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
        return "refused"
    return "cut_off" if choice.get("finish_reason") == "length" else None


def object_in(reply: Reply, key: str) -> dict[str, Any] | str:
    """The JSON object with `key`, even inside a code fence or prose; or else the name of what went wrong."""
    if fault := fault_of(reply):
        return fault
    content = content_of(reply)
    for brace in list(re.finditer("{", content))[:_MOST_TRIES]:
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(content, brace.start())
        except (ValueError, RecursionError):
            continue
        if key in found:
            return found
    return "malformed"


def clean(text: object) -> str:
    """One line of printable text; empty for anything that is not text."""
    return "".join(filter(str.isprintable, " ".join(text.split()))) if isinstance(text, str) else ""

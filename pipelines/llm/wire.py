"""A request as the server wants it, and the client that carries it."""

import base64
import json
import re
import threading
from typing import Any

import httpx2
import openai

from ...schemas.llm import Request
from ...transforms.llm.costs import KNOWN_PRICES
from ..stores import Store
from .endpoint import Endpoint

_SCHEMA_WORDS = re.compile(r"response.format|json.?(schema|object)|schema|structured|grammar|guided", re.IGNORECASE)


def client_for(endpoint: Endpoint, *, retries: int = 0) -> openai.OpenAI:
    """The SDK's own retries are off by default: they would spend outside the ledger."""
    settings = endpoint.settings
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=settings.concurrency)
    return openai.OpenAI(
        api_key=endpoint.api_key(),
        base_url=endpoint.base_url,
        max_retries=retries,
        timeout=httpx2.Timeout(settings.timeout_s, connect=min(settings.timeout_s, 10)),
        http_client=openai.DefaultHttpxClient(limits=limits),
    )


def parse_body(text: str) -> Any:
    """JSON if it is that, in a form that can be stored again: half a surrogate pair cannot."""
    try:
        return json.loads(json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return text


class Dialect:
    """The options that this server takes, learnt from what it refuses. They are no part of a request's key."""

    def __init__(self, endpoint: Endpoint, *, standard: bool = False) -> None:
        # Some servers know only the older name, and would ignore the newer one. OpenAI refuses the older one.
        both = not (standard or endpoint.is_openai or endpoint.settings.model in KNOWN_PRICES)
        self._limits = ["max_completion_tokens", *(["max_tokens"] if both else [])]
        self._formats = ["json_schema", "json_object"]
        self._tried_older = both
        self._lock = threading.Lock()

    def body(self, workspace: Store, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [{"role": one.role, "content": one.text} for one in request.messages]
        if request.images:
            parts: list[dict[str, Any]] = []
            for number, image in enumerate(request.images, 1):
                url = f"data:image/jpeg;base64,{base64.b64encode(workspace.read(image.file, image.span)).decode()}"
                parts.append({"type": "text", "text": f"Step {number} begins with this picture:"})
                parts.append({"type": "image_url", "image_url": {"url": url, "detail": "low"}})
            message = messages[request.images_at]
            message["content"] = [*parts, {"type": "text", "text": message["content"]}]
        body: dict[str, Any] = {"model": request.model, "messages": messages}
        if request.reasoning_effort:
            body["reasoning_effort"] = request.reasoning_effort
        with self._lock:
            body |= dict.fromkeys(self._limits, request.max_tokens)
            for form in self._formats[:1] if request.schema else ():
                schema = {"json_schema": {"name": "texts", "strict": True, "schema": request.schema}}
                body["response_format"] = {"type": form, **(schema if form == "json_schema" else {})}
        return body

    def give_way(self, body: dict[str, Any], complaint: str) -> bool:
        """Drop the option of `body` that the server complains of. False if that cannot be the trouble."""
        with self._lock:
            form = body.get("response_format", {}).get("type")
            if form and _SCHEMA_WORDS.search(complaint):
                self._formats = [one for one in self._formats if one != form]
                return True
            named = [name for name in ("max_tokens", "max_completion_tokens") if name in body and name in complaint]
            if not named or re.search("too large|exceed|context", complaint, re.IGNORECASE):
                return False
            # A limit must always be sent, or no budget could hold.
            if named[0] in self._limits and len(self._limits) == 2:
                self._limits.remove(named[0])
            elif named[0] in self._limits and not self._tried_older:
                self._limits, self._tried_older = ["max_tokens"], True
            return named[0] not in self._limits

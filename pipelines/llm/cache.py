"""Raw replies, by the content of their request. Nothing ever deletes one."""

from typing import Any

from ...schemas.llm import Reply, Request
from ...transforms.llm.replies import answers
from .. import layout
from ..stores import Store
from .bill import Bill


def cached_reply(workspace: Store, request: Request) -> Reply | None:
    reply = workspace.load(layout.reply(request.key), Reply)
    return reply if reply is not None and answers(reply, request) else None


def store_reply(workspace: Store, bill: Bill, key: str, max_tokens: int, body: dict[str, Any]) -> None:
    workspace.save(layout.reply(key), Reply(max_tokens, body))
    bill.cached.add(key)

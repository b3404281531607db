"""What the framework adapters share: one tool call, from asking to its result."""

import asyncio
import dataclasses
import hashlib
import json
import secrets
import weakref
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from ._approval import Approval, Pending
from ._ask import Request, logging_errors, start, start_async
from ._client import Args, ArgsealError, Client
from ._guard import Caller, Execution, Guard
from ._wait import resume_async

R = TypeVar("R")


class GuardedTool:
    """Asks for each call of one tool, and runs it once. A call that does not run gives a sentence for the model."""

    def __init__(self, client: Client, scopes: Sequence[str]) -> None:
        self._client, self._scopes = client, scopes
        # Repeats that wait for one approval all get its token, so that those who
        # lose the race to redeem it hear that the call has started.
        self._collect_key = secrets.token_urlsafe()
        self._running: set[object] = set()

    def request(self, user: str, tool: str, args: Args, *, call_id: str, conversation: str, batch: str = "") -> Request:
        """Return a request that finds the same approval if the framework replays the model's call."""
        call = json.dumps([conversation, call_id, tool, args], sort_keys=True, default=repr)
        return Request(
            user,
            tool,
            args,
            scopes=self._scopes,
            context={"conversation_id": conversation} if conversation else None,
            idempotency_key=hashlib.sha256(call.encode()).hexdigest() if call_id else None,
            batch=batch or None,
        )

    def start(self, request: Request) -> Approval | Pending:
        return self._sharing_key(start(self._client, request))

    async def start_async(self, request: Request) -> Approval | Pending:
        return self._sharing_key(await start_async(self._client, request))

    def _sharing_key(self, started: Approval | Pending) -> Approval | Pending:
        return dataclasses.replace(started, collect_key=self._collect_key) if isinstance(started, Pending) else started

    async def wait(self, request: Request, on_pending: Callable[[str], Awaitable[object]]) -> Approval:
        while isinstance(started := await self.start_async(request), Pending):
            with logging_errors(started):
                await on_pending(started.say)
            if not (approval := await resume_async(self._client, started)).ask_again:
                return approval
        return started

    def run(self, request: Request, approval: Approval, tool: Callable[[Args], R]) -> R | str:
        guard = Guard(self._client, request.tool)
        if isinstance(execution := _redeem(guard, request, approval), str):
            return execution
        return guard._run(execution, tool)

    async def run_async(self, request: Request, approval: Approval, tool: Callable[[Args], Awaitable[R]]) -> R | str:
        """Like run. From its redemption on, the call finishes even if the task is cancelled."""
        guard = Guard(self._client, request.tool)

        async def finish() -> R | str:
            if isinstance(execution := await asyncio.to_thread(_redeem, guard, request, approval), str):
                return execution
            return await guard._run_async(execution, tool)

        task = asyncio.ensure_future(finish())
        # The loop itself holds only a weak reference to a task.
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return await asyncio.shield(task)


def _redeem(guard: Guard, request: Request, approval: Approval) -> Execution | str:
    if not approval:
        return approval.say
    try:
        return guard.redeem(Caller(approval.token, approval.user), dict(request.args))
    except ArgsealError as error:
        return error.say


_conversations: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()


def conversation_of(session: object) -> str:
    """Return a random id that lasts as long as a framework's session object."""
    return _conversations.setdefault(session, secrets.token_urlsafe(16))

"""Guard a tool of LangGraph, by interrupting the graph until the person answers."""

import asyncio
import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, ParamSpec

from langchain_core.tools import InjectedToolArg  # type: ignore[import-not-found, unused-ignore]
from langgraph.errors import GraphInterrupt  # type: ignore[import-not-found, unused-ignore]
from langgraph.prebuilt import ToolRuntime  # type: ignore[import-not-found, unused-ignore]
from langgraph.types import interrupt  # type: ignore[import-not-found, unused-ignore]

from ._approval import Pending
from ._ask import Request
from ._client import Args, Client
from ._signature import Signature
from ._tool import GuardedTool
from ._wait import collect, collect_async

P = ParamSpec("P")


def guarded(
    client: Client, *, user: Callable[[ToolRuntime[Any, Any]], str], scopes: Sequence[str] = (), tool: str | None = None
) -> Callable[[Callable[P, Any]], Callable[P, Any]]:
    """Put this under @tool. The function must take a ToolRuntime, from which user finds the user.

    tool is the name in Argseal's config, if it is not the function's. While the
    person has not answered, the graph is interrupted with approval_id and say.
    Resume it with any value, in any process: only Argseal's answer counts.
    """

    def decorate(function: Callable[P, Any]) -> Callable[P, Any]:
        signature, guard = Signature(function, ToolRuntime, InjectedToolArg), GuardedTool(client, scopes)

        def request_for(runtime: ToolRuntime[Any, Any], args: Args) -> Request:
            thread = str(runtime.config.get("configurable", {}).get("thread_id", ""))
            step = runtime.config.get("metadata", {}).get("langgraph_step")
            name, call_id = tool or function.__name__, runtime.tool_call_id or ""
            return guard.request(user(runtime), name, args, call_id=call_id, conversation=thread, batch=f"step {step}")

        @functools.wraps(function)
        def call(*positional: P.args, **named: P.kwargs) -> object:
            invocation = signature.bind(positional, named)
            request = request_for(invocation.context, invocation.args)
            seen = guard.start(request)
            while isinstance(seen, Pending):
                _interrupt_if_pending(seen := collect(client, seen))
            return guard.run(request, seen, invocation.run)

        @functools.wraps(function)
        async def call_async(*positional: P.args, **named: P.kwargs) -> object:
            invocation = signature.bind(positional, named)
            request = request_for(invocation.context, invocation.args)
            async with _interrupting_last(request):
                seen = await guard.start_async(request)
                while isinstance(seen, Pending):
                    _interrupt_if_pending(seen := await collect_async(client, seen))
                return await guard.run_async(request, seen, invocation.run)

        return call_async if inspect.iscoroutinefunction(function) else call

    return decorate


def _interrupt_if_pending(seen: object) -> None:
    """A resumed node runs again from its start, and interrupt then returns once for each earlier resume."""
    if isinstance(seen, Pending):
        interrupt({"approval_id": seen.id, "say": seen.say})


#: The graph step of each async call that is under way.
_steps: dict[asyncio.Future[None], object] = {}


@contextlib.asynccontextmanager
async def _interrupting_last(request: Request) -> AsyncIterator[None]:
    """Hold back an interrupt until the step's other calls are done.

    The interrupt may end the event loop, which would stop a call whose approval is already spent.
    """
    loop = asyncio.get_running_loop()
    done: asyncio.Future[None] = loop.create_future()
    step = _steps[done] = (loop, request.context, request.batch)
    try:
        try:
            yield
        finally:
            del _steps[done]
            done.set_result(None)
    except GraphInterrupt:
        if others := [other for other, its_step in _steps.copy().items() if its_step == step]:
            await asyncio.wait(others)
        raise

"""Guard a tool of the OpenAI Agents SDK."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, ParamSpec

from agents import RunContextWrapper  # type: ignore[import-not-found, unused-ignore]

from ._client import Args, Client
from ._signature import Signature
from ._tool import GuardedTool

P = ParamSpec("P")


def guarded(
    client: Client,
    *,
    user: Callable[[RunContextWrapper[Any]], str],
    scopes: Sequence[str] = (),
    tool: str | None = None,
    on_pending: Callable[[RunContextWrapper[Any], str], Awaitable[object]] | None = None,
) -> Callable[[Callable[P, object]], Callable[P, Coroutine[Any, Any, object]]]:
    """Put this under @function_tool. The function must take the run's context, from which user finds the user.

    tool is the name in Argseal's config, if it is not the function's. on_pending
    gets the sentence to tell the person before the wait.
    """

    def decorate(function: Callable[P, object]) -> Callable[P, Coroutine[Any, Any, object]]:
        signature, guard = Signature(function, RunContextWrapper), GuardedTool(client, scopes)

        @functools.wraps(function)
        async def call(*positional: P.args, **named: P.kwargs) -> object:
            invocation = signature.bind(positional, named)
            context = invocation.context

            async def announce(sentence: str) -> None:
                if on_pending:
                    await on_pending(context, sentence)

            async def run(held: Args) -> object:
                # A function that blocks runs in the thread, and an async one only starts there.
                result = await asyncio.to_thread(invocation.run, held)
                return await result if inspect.isawaitable(result) else result

            name, call_id = tool or function.__name__, getattr(context, "tool_call_id", "")
            request = guard.request(user(context), name, invocation.args, call_id=call_id, conversation="")
            return await guard.run_async(request, await guard.wait(request, announce), run)

        return call

    return decorate

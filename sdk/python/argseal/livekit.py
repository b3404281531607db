"""Guard a tool of LiveKit Agents."""

import functools
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, ParamSpec, TypeVar

from livekit.agents import RunContext  # type: ignore[import-not-found, unused-ignore]

from ._client import Client
from ._signature import Signature
from ._tool import GuardedTool, conversation_of

P = ParamSpec("P")
R = TypeVar("R")


def guarded(
    client: Client, *, user: Callable[[RunContext[Any]], str], scopes: Sequence[str] = (), tool: str | None = None
) -> Callable[[Callable[P, Awaitable[R]]], Callable[P, Coroutine[Any, Any, R | str]]]:
    """Put this under @function_tool(). The function must take a RunContext, from which user finds the user.

    tool is the name in Argseal's config, if it is not the function's. The caller
    hears that approval was asked for, and a corrected call replaces one that waits.
    """

    def decorate(function: Callable[P, Awaitable[R]]) -> Callable[P, Coroutine[Any, Any, R | str]]:
        signature, guard = Signature(function, RunContext), GuardedTool(client, scopes)

        @functools.wraps(function)
        async def call(*positional: P.args, **named: P.kwargs) -> R | str:
            invocation = signature.bind(positional, named)
            context = invocation.context
            request = guard.request(
                user(context),
                tool or function.__name__,
                invocation.args,
                call_id=context.function_call.call_id,
                conversation=conversation_of(context.session),
                # Tools start as the model streams them, so the calls of one reply may not overlap.
                batch=f"{context.speech_handle.id} {context.speech_handle.num_steps}",
            )
            approval = await guard.wait(request, functools.partial(_speak, context))
            return await guard.run_async(request, approval, invocation.run)

        return call

    return decorate


async def _speak(context: RunContext[Any], sentence: str) -> None:
    try:
        context.session.say(sentence)
    except RuntimeError:
        # A realtime model has no voice but its own.
        context.session.generate_reply(instructions=f"Say exactly this: {sentence}", tool_choice="none")

"""Guard a function of Pipecat."""

import dataclasses
import functools
import inspect
from collections.abc import Awaitable, Callable, Sequence

from pipecat.adapters.llm.schemas.direct_function import tool_options  # type: ignore[import-not-found, unused-ignore]
from pipecat.frames.frames import TTSSpeakFrame  # type: ignore[import-not-found, unused-ignore]
from pipecat.services.llm_service import FunctionCallParams  # type: ignore[import-not-found, unused-ignore]

from ._client import Args, Client
from ._tool import GuardedTool, conversation_of

Handler = Callable[..., Awaitable[None]]


def guarded(
    client: Client, *, user: Callable[[FunctionCallParams], str], scopes: Sequence[str] = (), tool: str | None = None
) -> Callable[[Handler], Handler]:
    """Put this on a direct function or a handler. user finds the user from the call's params.

    tool is the name in Argseal's config, if it is not the model's name for it. The
    caller hears that approval was asked for, and may talk meanwhile without ending
    the wait. A corrected call replaces one that waits.
    """

    def decorate(function: Handler) -> Handler:
        guard, direct = GuardedTool(client, scopes), len(inspect.signature(function).parameters) > 1

        @functools.wraps(function)
        async def call(params: FunctionCallParams, **_: object) -> None:
            async def run(held: Args) -> None:
                await function(dataclasses.replace(params, arguments=held), **(held if direct else {}))

            request = guard.request(
                user(params),
                tool or params.function_name,
                dict(params.arguments),
                call_id=params.tool_call_id,
                conversation=conversation_of(params.llm),
            )
            approval = await guard.wait(request, lambda sentence: params.llm.push_frame(TTSSpeakFrame(sentence)))
            if sentence := await guard.run_async(request, approval, run):
                await params.result_callback(sentence)

        tool_options(call, cancel_on_interruption=False)
        return call

    return decorate

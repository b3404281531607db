"""Asks for a refund, and runs it once the person approves.

Set ARGSEAL_SERVER, ARGSEAL_CLIENT_ID and ARGSEAL_CLIENT_SECRET, then: python refund.py u1
"""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable

from argseal import Args, ArgsealError, Caller, Client, Guard, Request, ask_async

server = os.environ.get("ARGSEAL_SERVER", "http://localhost:8080")
client = Client(server, os.environ["ARGSEAL_CLIENT_ID"], os.environ["ARGSEAL_CLIENT_SECRET"])


@Guard(client, "refund").wrap_async
async def refund(held: Args) -> str:
    return f"Refunded {held['amount']} on order {held['order']}."


async def refund_with_approval(user: str, args: Args, speak: Callable[[str], Awaitable[object]]) -> str:
    request = Request(user, "refund", args, scopes=["payments:write"])
    approval = await ask_async(client, request, on_pending=speak)
    if approval.outcome != "approved":
        return approval.say
    try:
        return await refund(Caller(approval.token, approval.user), args)
    except ArgsealError as error:
        return error.say


async def main(user: str) -> None:
    async def speak(sentence: str) -> None:
        print(sentence, flush=True)

    await speak(await refund_with_approval(user, {"order": "A-1001", "amount": 40, "currency": "USD"}, speak))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1] if len(sys.argv) > 1 else "u1"))

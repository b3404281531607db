"""What the tests of the Python adapters share. e2e/agents starts the server and plays the person."""

import asyncio
import os
import sys
import threading
import urllib.request
from collections.abc import Callable

from argseal import Caller, Client, Guard


def _loopback_only(event: str, details: tuple[object, ...]) -> None:
    if event == "socket.getaddrinfo" and details[0] not in ("127.0.0.1", "localhost"):
        raise OSError(f"a test tried to reach {details[0]}")


sys.addaudithook(_loopback_only)

SERVER, SECRET = os.environ["ARGSEAL_SERVER"], os.environ["ARGSEAL_CLIENT_SECRET"]
client = Client(SERVER, "agent", SECRET)
#: This client may ask, and not redeem.
asker = Client(SERVER, "asker", SECRET)

ASKED = "I have asked for approval. Nothing will be done until it is given. Please check your device."
DENIED = "That was not approved, so I have not done it and will not ask again."
REPLACED = "That request was replaced by a newer one, and will not be carried out."
STARTED = "That has already been started, so I will not run it again."

NOT_PERMITTED = "I do not have permission to do that, so I have not done it and will not try another way."
INVALID = "The request was not valid, so nothing has been done."

#: The model is told of a change to 3 in these words, which the tool's own result follows.
CHANGED = r'(?s)^The person changed this call.*"amount":3.*do not make the first call again.\n\nRefunded 3 on order'

#: The order of each refund that has run.
refunded: list[str] = []


def pay(order: str, amount: float) -> str:
    refunded.append(order)
    return f"Refunded {amount:g} on order {order}."


async def payments_service(token: str, user: str, args: dict[str, object]) -> str:
    """Stands in for an executor in another service, which has a client of its own."""
    return await asyncio.to_thread(Guard(client, "refund").wrap(lambda held: pay(**held)), Caller(token, user), args)


def status(approval_id: str) -> str:
    return str(client._send(f"/approvals/{approval_id}", None, threading.Event())["status"])


def stage(cue: str) -> str:
    with urllib.request.urlopen(f"{SERVER}/stage/{cue}") as response:
        return str(response.read().decode())


async def person(cue: str) -> str:
    return await asyncio.to_thread(stage, cue)


async def until(condition: Callable[[], object]) -> None:
    for _ in range(3000):
        if condition():
            return
        await asyncio.sleep(0.02)
    raise TimeoutError("gave up waiting")

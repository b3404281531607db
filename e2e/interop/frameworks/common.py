"""What the tests of the Python adapters share. e2e/agents starts the server and plays the person."""

import asyncio
import os
import sys
import urllib.request
from collections.abc import Callable

from argseal import Client


def _loopback_only(event: str, details: tuple[object, ...]) -> None:
    if event == "socket.getaddrinfo" and details[0] not in ("127.0.0.1", "localhost"):
        raise OSError(f"a test tried to reach {details[0]}")


sys.addaudithook(_loopback_only)

SERVER, SECRET = os.environ["ARGSEAL_SERVER"], os.environ["ARGSEAL_CLIENT_SECRET"]
client = Client(SERVER, "agent", SECRET)

ASKED = "I have asked for approval. Nothing will be done until it is given."
DENIED = "That was not approved, so I have not done it and will not ask again."
REPLACED = "That request was replaced by a corrected one, and will not be carried out."
STARTED = "That has already been started, so I will not run it again."

#: The order of each refund that has run.
refunded: list[str] = []


def pay(order: str, amount: float) -> str:
    refunded.append(order)
    return f"Refunded {amount:g} on order {order}."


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

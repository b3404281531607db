"""Holds a conversation with the official Python client, and prints all that it hears.

Arguments: the calls as JSON, then a URL or the server's command.
"""

import asyncio
import json
import os
import sys

from mcp import Client, MCPError, StdioServerParameters, types

script, command, *args = sys.argv[1:]


def show(*heard: object) -> None:
    print(json.dumps(heard, default=lambda model: model.model_dump(mode="json")))


async def answer(_: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    show(params.message)
    return types.ElicitResult(action="accept", content={"name": "Sample"})


async def call(client: Client, name: str, arguments: dict[str, object]) -> None:
    releasing = []

    async def on_progress(progress: float, *_: object) -> None:
        # The gateway's own progress, while it waits for the person, stays below 1.
        if progress >= 1:
            releasing.append(asyncio.create_task(client.call_tool("release", {})))

    try:
        show(await client.call_tool(name, arguments, progress_callback=on_progress), await asyncio.gather(*releasing))
    except MCPError as error:
        show(error.error)


async def main() -> None:
    on_stdio = StdioServerParameters(command=command, args=args, env=dict(os.environ))
    async with Client(command if command.startswith("http://") else on_stdio, elicitation_callback=answer) as client:
        offers = client.server_capabilities
        show(client.server_info, offers, client.protocol_version, await client.list_tools())
        if offers.resources:
            listed = await client.list_resources()
            show(listed, await client.read_resource(listed.resources[0].uri))
        if offers.prompts:
            prompts = await client.list_prompts()
            show(prompts, await client.get_prompt(prompts.prompts[0].name))
        for params in json.loads(script):
            await call(client, **params)


asyncio.run(main())

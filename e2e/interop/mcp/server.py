"""A sample server. Arguments: sdk or fastmcp, then a port if it is to serve HTTP."""

import asyncio
import json
import sys
from typing import Annotated, Any

from pydantic import BaseModel, Field

kind, *port = sys.argv[1:]
if kind == "fastmcp":
    from fastmcp import Context
    from fastmcp import FastMCP as Server
else:
    from mcp.server.mcpserver import Context, Elicit, Resolve
    from mcp.server.mcpserver import MCPServer as Server

server = Server("sample")
released: asyncio.Queue[str] = asyncio.Queue()


@server.tool(name="read:docs")
def docs(query: dict[str, Any]) -> str:
    return json.dumps(query)


@server.tool(name="read mower status")
def mower() -> str:
    raise ValueError("The mower is stuck.")


@server.tool()
def regional(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]) -> str:
    return region


@server.tool()
async def slow(context: Context) -> str:
    await context.report_progress(1)
    return await released.get()


@server.tool()
async def release() -> str:
    await released.put("released")
    return "done"


class Person(BaseModel):
    name: str


if kind == "sdk":

    def who() -> Elicit[Person]:
        return Elicit("Who?", Person)

    @server.tool()
    def greet(person: Annotated[Person, Resolve(who)]) -> str:
        return f"Hello, {person.name}."


@server.resource("sample://note")
def note() -> str:
    return "A sample note."


@server.prompt()
def review() -> str:
    return "Review this."


if port:
    server.run("streamable-http", host="127.0.0.1", port=int(port[0]))
else:
    server.run()

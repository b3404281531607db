// A sample server on the official TypeScript SDK. With a port as its argument, it serves HTTP.
import { createServer } from "node:http";

import { toNodeHandler } from "@modelcontextprotocol/node";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const said = (text) => ({ content: [{ type: "text", text }] });
let release;

function sample() {
  const server = new McpServer({ name: "sample", version: "1" });
  const tool = (name, input, run) => server.registerTool(name, { inputSchema: z.object(input) }, run);
  tool("read:docs", { query: z.looseObject({}) }, ({ query }) => said(JSON.stringify(query)));
  tool("read mower status", {}, () => ({ ...said("The mower is stuck."), isError: true }));
  tool("regional", { region: z.string().meta({ "x-mcp-header": "Region" }) }, ({ region }) => said(region));
  tool("slow", {}, async (_, { mcpReq }) => {
    const released = new Promise((resolve) => (release = resolve));
    await mcpReq.notify({ method: "notifications/progress", params: { progressToken: mcpReq._meta.progressToken, progress: 1 } });
    return said(await released);
  });
  tool("release", {}, () => {
    release("released");
    return said("done");
  });
  tool("greet", {}, (_, { mcpReq }) => {
    const requestedSchema = z.object({ name: z.string() });
    const given = acceptedContent(mcpReq.inputResponses, "who", requestedSchema);
    return given ? said(`Hello, ${given.name}.`) : inputRequired({ inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) } });
  });
  server.registerResource("note", "sample://note", {}, ({ href }) => ({ contents: [{ uri: href, text: "A sample note." }] }));
  server.registerPrompt("review", {}, () => ({ messages: [{ role: "user", content: { type: "text", text: "Review this." } }] }));
  return server;
}

if (process.argv[2]) {
  createServer(toNodeHandler(createMcpHandler(sample))).listen(Number(process.argv[2]), "127.0.0.1");
} else {
  serveStdio(sample);
}

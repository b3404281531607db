// The official TypeScript client runs a task of the reference server's through the
// gateway. The arguments are the command that starts the gateway.
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const stage = async (cue) => (await fetch(`${process.env.ARGSEAL_SERVER}/stage/${cue}`)).text();
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await client.listTools();

/** Has the person answer once the task exists, and returns the approval's id and the last message. */
async function research(topic, cue) {
  let id, last;
  for await (last of client.experimental.tasks.callToolStream({ name: "simulate-research-query", arguments: { topic } })) {
    if (last.type === "taskCreated") {
      assert.match(last.task.statusMessage, /asked for approval/);
      id = await stage(cue);
    }
  }
  assert.equal(last.type, "result", last.error);
  return { id, ...last.result };
}

const denied = await research("denied", "deny/not this one");
assert.ok(denied.isError);
assert.match(denied.content[0].text, /wrote: "not this one"/);

const approved = await research("tides", "approve");
assert.match(approved.content[0].text, /Research Report: tides/);
assert.equal(await stage(`outcome/${approved.id}`), "succeeded");

await client.close();
console.log("passed");

// Run by e2e/agents, which starts the server and plays the person.
import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { generateText, stepCountIs, tool, type ToolSet } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Client } from "argseal";
import { guarded } from "argseal/ai";
import { z } from "zod";

const { ARGSEAL_SERVER: server = "", ARGSEAL_CLIENT_SECRET: secret = "" } = process.env;
const client = new Client({ server, id: "agent", secret });
const stage = async (cue: string) => (await fetch(`${server}/stage/${cue}`)).text();
const session = { userId: "u1" };

let refunded: string[] = [];
beforeEach(() => void (refunded = []));

function pay(order: string, amount: number): string {
  refunded.push(order);
  return `Refunded ${amount} on order ${order}.`;
}

const refund = tool({
  description: "Refund an order.",
  inputSchema: z.object({ order: z.string(), amount: z.number() }),
  execute: ({ order, amount }) => pay(order, amount),
});
const tools = { refund: guarded(client, "refund", refund, { user: session.userId }) };

/** Has a scripted model refund these orders in one reply, and returns what it is told. */
async function run(orders: string[], using: ToolSet = tools, abortSignal?: AbortSignal) {
  const usage = {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  };
  const calls = orders.map((order) => {
    return { type: "tool-call", toolName: "refund", toolCallId: order, input: JSON.stringify({ order, amount: 5 }) } as const;
  });
  const model: MockLanguageModelV3 = new MockLanguageModelV3({
    doGenerate: async () => {
      const first = model.doGenerateCalls.length === 1;
      return { content: first ? calls : [], finishReason: { unified: first ? "tool-calls" : "stop", raw: undefined }, usage, warnings: [] };
    },
  });
  await generateText({ model, tools: using, prompt: "Go.", stopWhen: stepCountIs(2), abortSignal });
  abortSignal?.throwIfAborted();
  const told = model.doGenerateCalls[1]?.prompt.at(-1);
  assert.ok(told?.role === "tool");
  return told.content.map((part) => part.type === "tool-result" && "value" in part.output && part.output.value);
}

test("approved calls run, and a replay does not", async () => {
  const [told] = await Promise.all([run(["A1", "A2"]), stage("approve").then(() => stage("approve"))]);
  assert.deepEqual(told, ["Refunded 5 on order A1.", "Refunded 5 on order A2."]);
  assert.deepEqual(await run(["A1"]), ["That has already been started, so I will not run it again."]);
  assert.deepEqual(refunded.sort(), ["A1", "A2"]);
});

test("a denied call does not run", async () => {
  const [told] = await Promise.all([run(["B1"]), stage("deny")]);
  assert.deepEqual([told, refunded], [["That was not approved, so I have not done it and will not ask again."], []]);
});

test("an aborted call runs only when it is resumed, on one prompt", async () => {
  const [leaving, before] = [new AbortController(), Number(await stage("prompts"))];
  const aborting = { refund: guarded(client, "refund", refund, { user: () => "u1", onPending: () => leaving.abort() }) };
  await assert.rejects(run(["C1"], aborting, leaving.signal));
  await stage("approve");
  assert.equal(refunded.length, 0);
  assert.deepEqual(await run(["C1"]), ["Refunded 5 on order C1."]);
  assert.deepEqual([refunded, Number(await stage("prompts"))], [["C1"], before + 1]);
});

test("a tool that streams is recorded by how it ends", async () => {
  const streaming = tool({
    inputSchema: z.object({ order: z.string() }),
    async *execute() {
      yield "begun";
      throw new Error("the bank is closed");
    },
  });
  const [told, id] = await Promise.all([run(["D1"], { refund: guarded(client, "refund", streaming, { user: "u1" }) }), stage("approve")]);
  assert.deepEqual([told, await stage(`outcome/${id}`)], [["the bank is closed"], "failed"]);
});

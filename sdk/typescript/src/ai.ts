/** Guard a tool of the Vercel AI SDK. Nothing is imported from that package. */
import { createHash, randomUUID } from "node:crypto";

import { askWithKey, type AskRequest } from "./ask.js";
import { ArgsealError, encode, type Client } from "./client.js";
import { guard } from "./guard.js";

/** The part of the AI SDK's options for a tool's `execute` that is read here. */
export interface Call {
  toolCallId: string;
  messages: unknown[];
  abortSignal?: AbortSignal;
  /** The caller's own data, by its names in versions 7 and 6. */
  context?: unknown;
  experimental_context?: unknown;
}

export interface GuardedOptions extends Pick<AskRequest, "scopes" | "onPending"> {
  /** Take it from the session, never from the model. */
  user: string | ((call: Call) => string);
}

type Execute = (input: object, call: Call) => unknown;

/**
 * Returns the tool with an `execute` that waits for approval, and then runs once
 * on the held arguments. `name` is the tool's name in Argseal's config. A call
 * that does not run fails with an error whose message is the sentence for the model.
 */
export function guarded<Tool extends { execute?: (input: never, call: never) => unknown }>(
  client: Client,
  name: string,
  tool: Tool,
  { user, scopes, onPending }: GuardedOptions,
): Tool {
  const execute = tool.execute?.bind(tool) as Execute | undefined;
  if (!execute) {
    throw new TypeError(`${name} has no execute function; guard the code that runs it instead`);
  }
  // Repeats that wait for one approval all get its token, so that those who lose
  // the race to redeem it hear that the call has started.
  const collectKey = randomUUID();

  const guardedExecute: Execute = async (args, call) => {
    // A replay of the model's call finds the same approval, even once it has run.
    const idempotencyKey = createHash("sha256").update(encode([call.toolCallId, call.messages.length, name, args])).digest("hex");
    const hint = typeof user === "string" ? user : user(call);
    const request = { user: hint, tool: name, args, scopes, idempotencyKey, onPending, signal: call.abortSignal };
    const approval = await askWithKey(client, request, collectKey);
    if (approval.outcome !== "approved") {
      throw new ArgsealError(approval.error?.code ?? approval.outcome, approval.say, approval.say);
    }
    let ran = false;
    const run = guard(client, name, (held: object) => {
      ran = true;
      return finalResult(execute(held, call));
    });
    return run(approval, args).catch((error: unknown) => {
      throw !ran && error instanceof ArgsealError ? new ArgsealError(error.code, error.say, error.say) : error;
    });
  };
  return { ...tool, execute: guardedExecute };
}

/** A tool that streams its results has finished only with the last of them. */
async function finalResult(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) {
    return result;
  }
  let last: unknown;
  for await (const part of result as AsyncIterable<unknown>) {
    last = part;
  }
  return last;
}

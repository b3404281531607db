import { setTimeout as sleep } from "node:timers/promises";

import { ArgsealError, callOf, claimsOf, outage, type Client, type Target } from "./client.js";
import { sentence } from "./say.js";

export interface AskRequest extends Target {
  /** An id, e-mail address or phone number. Take it from the session, never from the model. */
  user: string;
  tool: string;
  args: object;
  scopes?: string[];
  /** Shown on the card as the agent's own words. */
  message?: string;
  expirySeconds?: number;
  /** The id of an approval that this one corrects. */
  supersedes?: string;
  idempotencyKey?: string;
  /** Recorded as the client's claim: conversation_id, goal and so on. */
  context?: Record<string, string>;
  /** Reads a voice call's narration aloud and reports a yes. Without it, such a call goes to the device. */
  confirm?: (narration: string) => boolean | Promise<boolean>;
  /** Called before the wait. Tell the person `say`, which holds the short code if they need one. */
  onPending?: (pending: { id: string; say: string; shortCode?: string }) => unknown;
  /** Ends the wait with a rejection. The approval stays open, and asking again joins it. */
  signal?: AbortSignal;
}

/** "lost" was approved, but its one token went astray. Whether to ask again is for the person to say. */
export type Outcome =
  | "approved"
  | "denied"
  | "expired"
  | "undeliverable"
  | "superseded"
  | "cancelled"
  | "lost"
  | "refused"
  | "unavailable";

/** What came of a request. Give a model only `say`. */
export type Approval =
  | { outcome: "approved"; id: string; say: string; token: string; user: string }
  | { outcome: Exclude<Outcome, "approved">; id?: string; say: string; error?: ArgsealError };

interface Answer {
  approval_id: string;
  status: string;
  say: string;
  sub?: string;
  access_token?: string;
  narration?: string;
  short_code?: string;
  auth_req_id?: string;
  expires_in?: number;
  interval?: number;
}

const endings: Record<string, Exclude<Outcome, "approved">> = {
  denied: "denied",
  unverified: "denied",
  expired: "expired",
  abandoned: "expired",
  lapsed: "expired",
  undeliverable: "undeliverable",
  superseded: "superseded",
  issued: "lost",
  redeemed: "lost",
};

/**
 * Holds a call and waits for the person. It rides out restarts of the server,
 * and never makes a second request of the person.
 */
export async function ask(client: Client, request: AskRequest): Promise<Approval> {
  let id: string | undefined;
  try {
    const held = await client.send<Answer>("/gate", { body: gateBody(request), signal: request.signal });
    id = held.approval_id;
    return conclude(request, held, await settle(client, request, held));
  } catch (error) {
    if (!(error instanceof ArgsealError)) {
      throw error;
    }
    const outcome = error.code === "access_denied" ? "denied" : error.code === outage ? "unavailable" : "refused";
    return { outcome, id, say: error.say, error };
  }
}

function gateBody(request: AskRequest) {
  return {
    ...callOf(request.tool, request.args, request),
    login_hint: request.user,
    scope: request.scopes?.join(" "),
    binding_message: request.message,
    requested_expiry: request.expirySeconds,
    supersedes: request.supersedes,
    idempotency_key: request.idempotencyKey,
    request_context: request.context,
    no_voice: !request.confirm,
  };
}

async function settle(client: Client, request: AskRequest, held: Answer): Promise<Answer> {
  const { confirm, signal } = request;
  const path = `/approvals/${encodeURIComponent(held.approval_id)}`;
  if (held.status === "confirm" && confirm) {
    const narration = held.narration ?? "";
    const body = { answer: (await confirm(narration)) === true ? "yes" : "no", narration, execution_started: false };
    return client.send<Answer>(`${path}/confirm`, { body, spends: true, signal }).catch((error: unknown) => {
      allow(error, "not_pending");
      return client.send<Answer>(path, { signal });
    });
  }
  if (held.status !== "pending" && held.status !== "approved") {
    return held;
  }
  await request.onPending?.({ id: held.approval_id, say: held.say, shortCode: held.short_code });
  return wait(client, path, held, signal);
}

/** Watches without collecting, so that only the last step can lose a token. */
async function wait(client: Client, path: string, held: Answer, signal?: AbortSignal): Promise<Answer> {
  const until = Date.now() + (held.expires_in ?? 0) * 1000;
  const body = new URLSearchParams({ grant_type: "urn:openid:params:grant-type:ciba", auth_req_id: held.auth_req_id ?? "" });
  let interval = (held.interval ?? 5) * 1000;
  for (;;) {
    const began = Date.now();
    try {
      const seen = await client.send<Answer>(path, { hold: 25, until, signal });
      if (seen.status === "approved") {
        return await client.send<Answer>("/oauth/token", { body, spends: true, signal });
      }
      if (seen.status !== "pending") {
        return seen;
      }
    } catch (error) {
      // After any of the others, the next look at the approval tells its end.
      const code = allow(error, "slow_down", "too_many_requests", "invalid_grant", "access_denied", "expired_token");
      interval += code === "slow_down" || code === "too_many_requests" ? 5000 : 0;
    }
    await sleep(Math.max(0, began + interval - Date.now()), undefined, { signal });
  }
}

function allow(error: unknown, ...codes: string[]): string {
  if (error instanceof ArgsealError && codes.includes(error.code)) {
    return error.code;
  }
  throw error;
}

function conclude(request: AskRequest, held: Answer, last: Answer): Approval {
  const [id, token] = [held.approval_id, last.access_token];
  if (token) {
    // A client that may not learn who exists can get a pseudonym, which starts with ~.
    const sub = held.sub ?? claimsOf(token).sub ?? "~";
    return { outcome: "approved", id, say: sentence("approved"), token, user: sub.startsWith("~") ? request.user : sub };
  }
  if (!last.status) {
    throw new ArgsealError("unexpected_answer", "the answer is not Argseal's; check that server is its issuer");
  }
  const outcome = endings[last.status] ?? "cancelled";
  if (outcome === "lost") {
    return { outcome, id, say: sentence(last.status === "issued" ? "lost" : "already_redeemed") };
  }
  return { outcome, id, say: last.say };
}

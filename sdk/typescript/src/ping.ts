import { createHash, timingSafeEqual } from "node:crypto";

import type { Pending } from "./approval.js";
import { parse } from "./client.js";

const longestPing = 4096;

/**
 * Checks a request to the client's notification_endpoint, in any web framework.
 * Answer it with `status`. `pending` is set, perhaps more than once, when a
 * ping has that request's own token; `collect` then fetches the news.
 *
 * `find` returns the stored result of `start`, by its `authReqId`.
 */
export async function receivePing(
  authorization: string | null | undefined,
  body: string,
  find: (authReqId: string) => Pending | undefined | Promise<Pending | undefined>,
): Promise<{ status: 204; pending: Pending } | { status: 400 | 401; pending?: undefined }> {
  const id = body.length > longestPing ? undefined : (parse(body) as { auth_req_id?: unknown } | undefined)?.auth_req_id;
  if (typeof id !== "string" || !id) {
    return { status: 400 };
  }
  const token = /^bearer +(\S+) *$/i.exec(authorization ?? "")?.[1];
  const pending = token ? await find(id) : undefined;
  if (token && pending?.pingToken && timingSafeEqual(digest(token), digest(pending.pingToken))) {
    return { status: 204, pending };
  }
  return { status: 401 };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

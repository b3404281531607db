// What a model is told when the server has sent no sentence. These are the
// server's own words, and a test holds the two together.

const unavailable =
  "Approvals are unavailable right now, so nothing has been done. This is not a refusal; please try again shortly.";
const invalid = "The request was not valid, so nothing has been done.";

const sentences: Record<string, string> = {
  "approved": "That is approved, but it has not been done yet.",
  "lost":
    "The approval was lost on its way to me, so nothing has been done. Tell me if you want me to ask for a new one.",
  "denied access_denied": "That was not approved, so I have not done it and will not ask again.",
  "expired": "The approval ran out before it was used, so nothing has been done.",
  "superseded": "That request was replaced by a newer one, and will not be carried out.",
  "cancelled": "That request was cancelled, so nothing has been done.",
  "already_redeemed": "That has already been started, so I will not run it again.",
  "unknown_user_id": "I could not reach anyone for approval, so nothing has been done.",
  "too_many_requests": "There have been too many requests just now, so nothing has been done. Please wait a minute.",
  "unauthorized_client invalid_client unauthorized forbidden invalid_scope":
    "I do not have permission to do that, so I have not done it and will not try another way.",
  "insufficient_user_authentication invalid_token invalid_dpop_proof user_mismatch tool_mismatch args_mismatch stale_context":
    "I do not have an approval for exactly that, so nothing has been done.",
  "halt": "An administrator has stopped this for now, so nothing has been done and I will not try another way.",
  "temporarily_unavailable unexpected_answer": unavailable,
};

/** The sentence for an error code, or for "approved" or "lost". */
export function sentence(code: string): string {
  return Object.entries(sentences).find(([codes]) => codes.split(" ").includes(code))?.[1] ?? invalid;
}

/** The sentence for an answer's refused_by. */
export function refusalSentence(refusedBy: string): string {
  return sentence(refusedBy === "halt" ? "halt" : "forbidden");
}

/** What a model is told of the arguments that were approved in place of its own. */
export function changeNote(args: object): string {
  return (
    "The person changed this call before approving it. These arguments were approved in place of yours: " +
    `${JSON.stringify(args)} Tell the user so, and do not make the first call again.`
  );
}

/** The sentence for a request that is open, with its short code if it has one. */
export function pendingSentence(shortCode?: string): string {
  const code = shortCode ? ` Your code is ${shortCode.split("").join(" ")}.` : "";
  return `I have asked for approval. Nothing will be done until it is given.${code}`;
}

/**
 * Ask a person to approve an agent's call, and guard the tool that runs it.
 * The arguments go to the server as they are: nothing here hashes or decides.
 */
export { ask, type Approval, type AskRequest, type Outcome } from "./ask.js";
export { ArgsealError, Client, type ClientOptions, type Target } from "./client.js";
export { challenge, guard, type Caller, type Needs } from "./guard.js";

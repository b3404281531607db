// Protects a tool with Auth0's agent SDK, calls it, and prints what came of it as JSON.
// Arguments: the client id, its secret, and the tool's arguments.
import { createRequire } from "node:module";

// The package's ES modules load only through a bundler, so this takes its CommonJS build.
const require = createRequire(import.meta.url);
const { AsyncAuthorizerBase, getAsyncAuthorizationCredentials } = require("@auth0/ai/AsyncAuthorization");
const { MemoryStore } = require("@auth0/ai/stores");

const [clientId, clientSecret, refundArgs] = process.argv.slice(2);

const authorizer = new AsyncAuthorizerBase(
  { domain: new URL(process.env.ISSUER).host, clientId, clientSecret },
  {
    store: new MemoryStore(),
    scopes: ["payments:write"],
    userID: "u1",
    bindingMessage: (args) => `Refund order ${args.order}`,
    authorizationDetails: (args) => [{ type: "tool_call", tool: "refund", args }],
    onAuthorizationRequest: "block",
    onUnauthorized: (error) => ({ error: error.code }),
  },
);
const refund = authorizer.protect(
  () => ({ threadID: "thread", toolCallID: "call", toolName: "refund" }),
  () => ({ token: getAsyncAuthorizationCredentials().accessToken }),
);

// The store's timers would keep the process alive for as long as the token lasts.
process.stdout.write(JSON.stringify(await refund(JSON.parse(refundArgs))), () => process.exit());

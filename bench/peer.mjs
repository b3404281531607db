// The peer for the benchmark: oidc-provider as a CIBA server on Redis. It posts
// a signed webhook prompt, takes the approval at a link, and issues an ES256 JWT
// access token and ID token, as Argseal does. It renders no card, binds no
// arguments and keeps no audit log.
import { createHmac } from "node:crypto";
import http from "node:http";
import { text } from "node:stream/consumers";
import Redis from "ioredis";
import Provider from "oidc-provider";

const { PORT, REDIS_URL, HOOK_URL, SECRET, JWK } = process.env;
const issuer = `http://127.0.0.1:${PORT}`;
const resource = "urn:example:payments";
const redis = new Redis(REDIS_URL, { enableAutoPipelining: true });
const agent = new http.Agent({ keepAlive: true });

// One key and one command to each write: the least that a durable store can do.
class Adapter {
  constructor(name) {
    this.prefix = `${name}:`;
  }
  async upsert(id, payload, expiresIn) {
    await redis.set(this.prefix + id, JSON.stringify(payload), "EX", expiresIn);
  }
  async find(id) {
    return JSON.parse(await redis.get(this.prefix + id)) ?? undefined;
  }
  async consume(id) {
    const payload = { ...(await this.find(id)), consumed: Math.floor(Date.now() / 1000) };
    await redis.set(this.prefix + id, JSON.stringify(payload), "KEEPTTL");
  }
  async destroy(id) {
    await redis.del(this.prefix + id);
  }
}

function prompt(_ctx, request) {
  const data = { binding_message: request.params.binding_message, url: `${issuer}/a/${request.jti}`, card: "none" };
  const body = JSON.stringify({ type: "approval.requested", data });
  const headers = {
    "content-type": "application/json",
    "webhook-signature": `v1,${createHmac("sha256", SECRET).update(body).digest("base64")}`,
  };
  http.request(HOOK_URL, { method: "POST", agent, headers }, (response) => response.resume()).on("error", console.error).end(body);
}

const provider = new Provider(issuer, {
  adapter: Adapter,
  jwks: { keys: [JSON.parse(JWK)] },
  cookies: { keys: [SECRET] },
  clients: [{
    client_id: "agent",
    client_secret: SECRET,
    grant_types: ["urn:openid:params:grant-type:ciba"],
    response_types: [],
    redirect_uris: [],
    backchannel_token_delivery_mode: "poll",
    id_token_signed_response_alg: "ES256",
  }],
  routes: { backchannel_authentication: "/bc-authorize", token: "/oauth/token", jwks: "/.well-known/jwks.json" },
  ttl: { AccessToken: 60, IdToken: 60, Grant: 300, BackchannelAuthenticationRequest: 300 },
  findAccount: (_ctx, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  features: {
    devInteractions: { enabled: false },
    ciba: {
      enabled: true,
      processLoginHint: (_ctx, hint) => hint,
      triggerAuthenticationDevice: prompt,
      validateBindingMessage() {},
      validateRequestContext() {},
      verifyUserCode() {},
    },
    resourceIndicators: {
      enabled: true,
      defaultResource: () => resource,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ scope: "payments:write", accessTokenFormat: "jwt", jwt: { sign: { alg: "ES256" } } }),
    },
  },
});

async function approve(req, res) {
  const form = new URLSearchParams(await text(req));
  const request = await provider.BackchannelAuthenticationRequest.find(req.url.slice("/a/".length));
  if (!request || form.get("decision") !== "approve") {
    res.writeHead(404).end();
    return;
  }
  const grant = new provider.Grant({ accountId: request.accountId, clientId: request.clientId });
  grant.addOIDCScope("openid");
  grant.addResourceScope(resource, "payments:write");
  await grant.save();
  await provider.backchannelResult(request, grant);
  res.setHeader("content-type", "application/json").end('{"status":"approved"}');
}

const handle = provider.callback();
http.createServer((req, res) => (req.url.startsWith("/a/") ? approve(req, res) : handle(req, res))).listen(PORT, "127.0.0.1");

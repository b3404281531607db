// Runs one CIBA flow with openid-client, and prints what came of it as JSON.
// Arguments: the variant, the client id, its secret or private JWK, and authorization_details.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as client from "openid-client";

const [variant, id, credential, details] = process.argv.slice(2);

async function authentication() {
  if (variant === "private_key_jwt") {
    const jwk = JSON.parse(credential);
    const key = await crypto.subtle.importKey("jwk", jwk, { name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
    return client.PrivateKeyJwt({ key, kid: jwk.kid });
  }
  return variant === "ping" ? client.ClientSecretBasic(credential) : client.ClientSecretPost(credential);
}

const config = await client.discovery(new URL(process.env.ISSUER), id, undefined, await authentication());
client.enableNonRepudiationChecks(config);
const DPoP = variant === "dpop" ? client.getDPoPHandle(config, await client.randomDPoPKeyPair()) : undefined;
const parameters = {
  scope: "openid email",
  login_hint: "user@example.com",
  binding_message: "Approve refund of $240 to order #8821",
  authorization_details: details,
};

async function polled() {
  const started = await client.initiateBackchannelAuthentication(config, parameters);
  return client.pollBackchannelAuthenticationGrant(config, started, undefined, { DPoP });
}

async function pinged() {
  const token = client.randomState();
  const endpoint = createServer().listen(Number(process.env.PING_PORT), "127.0.0.1");
  await once(endpoint, "listening");
  const called = once(endpoint, "request");
  await client.initiateBackchannelAuthentication(config, { ...parameters, client_notification_token: token });
  const [request, response] = await called;
  const ping = await json(request);
  response.writeHead(204, { Connection: "close" }).end();
  endpoint.close();
  if (request.headers.authorization !== `Bearer ${token}`) {
    throw new Error("the ping does not carry the notification token");
  }
  return client.genericGrantRequest(config, "urn:openid:params:grant-type:ciba", ping);
}

try {
  const tokens = await (variant === "ping" ? pinged() : polled());
  const claims = tokens.claims();
  const userinfo = await client.fetchUserInfo(config, tokens.access_token, claims.sub, { DPoP });
  const introspection = await client.tokenIntrospection(config, tokens.access_token);
  console.log(JSON.stringify({ tokens, claims, userinfo, introspection }));
} catch (error) {
  if (!(error instanceof client.ResponseBodyError)) {
    throw error;
  }
  console.log(JSON.stringify({ error: error.error }));
}

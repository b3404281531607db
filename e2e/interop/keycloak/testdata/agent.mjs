// An agent that knows only Keycloak. It prints the token answer, or the error.
// Arguments: the realm's issuer, the client, and the request's parameters as JSON.
import * as client from "openid-client";

const [realm, id, parameters] = process.argv.slice(2);
const config = await client.discovery(new URL(realm), id, "sample-keycloak-secret", undefined, { execute: [client.allowInsecureRequests] });
try {
  const request = await client.initiateBackchannelAuthentication(config, { scope: "openid", ...JSON.parse(parameters) });
  console.log(JSON.stringify(await client.pollBackchannelAuthenticationGrant(config, request)));
} catch (error) {
  console.log(JSON.stringify({ error: error.error ?? `status ${error.cause?.status}` }));
}

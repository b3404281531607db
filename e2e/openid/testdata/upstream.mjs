// An upstream provider, played by oidc-provider. Any name signs in, as that subject.
// Arguments: its port, and the secret of Argseal's client.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const [port, secret] = process.argv.slice(2);
const callbacks = ["inbox", "console"].map((realm) => `${process.env.ISSUER}/${realm}/upstream/callback`);
const addresses = {
  verified: { email: "second@example.com", email_verified: true },
  unverified: { email: "second@example.com", email_verified: false },
};

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "argseal", client_secret: secret, redirect_uris: callbacks }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  cookies: { keys: [randomUUID()] },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  pkce: { required: () => true },
  // The library's own pages load a font from the internet.
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...addresses[sub] }) }),
  async loadExistingGrant({ oidc }) {
    const grant = new oidc.provider.Grant({ clientId: oidc.client.clientId, accountId: oidc.session.accountId });
    grant.addOIDCScope("openid email profile");
    await grant.save();
    return grant;
  },
  renderError(context, { error }) {
    context.body = error;
  },
});

const serve = provider.callback();
createServer(async (request, response) => {
  if (!request.url.startsWith("/interaction/")) {
    return serve(request, response);
  }
  if (request.method === "POST") {
    const accountId = new URLSearchParams(await text(request)).get("login");
    return provider.interactionFinished(request, response, { login: { accountId } });
  }
  response.setHeader("Content-Type", "text/html");
  response.end('<link rel="icon" href="data:,"><form method="post"><input id="login" name="login"><button id="sign-in">Sign in</button></form>');
}).listen(Number(port), "127.0.0.1");

// A Keycloak script mapper. It copies what Argseal sent with its yes into the
// token. A client cannot set these notes: its own parameters get another prefix.
/* eslint-disable no-var -- Keycloak runs ECMAScript 5. */
/* global keycloakSession, token, userSession */
var client = keycloakSession.getContext().getClient();
var session = userSession.getAuthenticatedClientSessionByClient(client.getId());
["approval_id", "args_hash"].forEach(function (claim) {
  var value = session && session.getNote("ciba_callback_response_param_" + claim);
  if (value) {
    token.setOtherClaims(claim, value);
  }
});

"""Authlib completes plain CIBA, with none of Argseal's own code."""

import os
import unittest

from authlib.integrations.requests_client import OAuth2Session, OAuthError
from authlib.oidc.core import CodeIDToken
from common import SECRET, stage
from joserfc import jwt
from joserfc.jwk import KeySet

ISSUER = os.environ["ISSUER"]


class Test(unittest.TestCase):
    def test_plain_ciba(self):
        # By default Authlib takes a token for expired a minute early, which is all of its life.
        session = OAuth2Session("agent", SECRET, leeway=0)
        metadata = session.get(ISSUER + "/.well-known/openid-configuration", withhold_token=True).json()
        request = {"scope": "openid", "login_hint": "user@example.com", "binding_message": "Sign in to the sample"}
        auth = session.client_auth("client_secret_basic")
        acknowledged = session.post(metadata["backchannel_authentication_endpoint"], data=request, auth=auth).json()

        def poll():
            grant = "urn:openid:params:grant-type:ciba"
            return session.fetch_token(
                metadata["token_endpoint"], grant_type=grant, auth_req_id=acknowledged["auth_req_id"]
            )

        self.assertRaisesRegex(OAuthError, "authorization_pending", poll)
        stage("approve")
        token = poll()
        keys = KeySet.import_key_set(session.get(metadata["jwks_uri"], withhold_token=True).json())
        decoded = jwt.decode(token["id_token"], keys, metadata["id_token_signing_alg_values_supported"])
        expected = {"iss": {"value": ISSUER}, "aud": {"value": "agent"}}
        CodeIDToken(decoded.claims, decoded.header, expected, {"client_id": "agent", **token}).validate(leeway=5)
        self.assertEqual(session.get(metadata["userinfo_endpoint"]).json()["sub"], "u1")
        self.assertRaisesRegex(OAuthError, "invalid_grant", poll)

"""The notification endpoint of a client that does not wait."""

import hmac
from collections.abc import Callable

from ._approval import Pending
from ._client import parse

_LONGEST_PING = 4096


def receive_ping(
    authorization: str | None, body: bytes, find: Callable[[str], Pending | None]
) -> tuple[int, Pending | None]:
    """Check a request to the client's notification_endpoint, in any web framework.

    find returns the stored result of start, by its auth_req_id. The result is the
    status to answer with and, if the ping has that request's own token, the request
    to give to collect. One ping may come more than once.
    """
    ping = parse(body) if len(body) <= _LONGEST_PING else None
    if not ping or not isinstance(auth_req_id := ping.get("auth_req_id"), str):
        return 400, None
    scheme, _, token = (authorization or "").strip().partition(" ")
    pending = find(auth_req_id) if scheme.lower() == "bearer" and token else None
    if pending is None or not hmac.compare_digest(token.strip().encode(errors="replace"), pending.ping_token.encode()):
        return 401, None
    return 204, pending

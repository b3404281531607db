"""Ask and wait."""

import asyncio
import threading
import time
import urllib.parse
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from ._client import OUTAGE, Answer, ArgsealError, Client, Target, call_of, claims_of, in_thread, not_argseal
from ._say import sentence

T = TypeVar("T")

Outcome = Literal[
    "approved", "denied", "expired", "undeliverable", "superseded", "cancelled", "lost", "refused", "unavailable"
]

_ENDINGS: dict[str, Outcome] = {
    "denied": "denied",
    "access_denied": "denied",
    "unverified": "denied",
    "expired": "expired",
    "abandoned": "expired",
    "lapsed": "expired",
    "undeliverable": "undeliverable",
    "superseded": "superseded",
    OUTAGE: "unavailable",
}


@dataclass(frozen=True)
class Request:
    """A call for a person to approve. Take user from the session, never from the model."""

    user: str
    tool: str
    args: Mapping[str, Any]
    target: Target = field(default_factory=Target, kw_only=True)
    scopes: Sequence[str] = field(default=(), kw_only=True)
    #: Shown on the card as the agent's own words.
    message: str | None = field(default=None, kw_only=True)
    #: How many seconds the person has.
    expiry: int | None = field(default=None, kw_only=True)
    #: The id of an approval that this one corrects.
    supersedes: str | None = field(default=None, kw_only=True)
    idempotency_key: str | None = field(default=None, kw_only=True)
    #: Recorded as the client's claim: conversation_id, goal and so on.
    context: Mapping[str, str] | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Approval:
    """What came of a request. Give a model only `say`.

    "lost" was approved, but its one token went astray. Whether to ask again is
    for the person to say.
    """

    outcome: Outcome
    say: str
    id: str = ""
    #: These two are set if the outcome is "approved".
    token: str = field(default="", repr=False)
    user: str = ""
    error: ArgsealError | None = None

    def __bool__(self) -> bool:
        """Only an approved call is true, so that `if ask(...)` fails closed."""
        return self.outcome == "approved"


def ask(
    client: Client,
    request: Request,
    *,
    on_pending: Callable[[str], object] | None = None,
    confirm: Callable[[str], bool] | None = None,
) -> Approval:
    """Hold a call and wait for the person.

    It rides out restarts of the server, and never makes a second request of the
    person. on_pending gets the sentence to tell them before the wait, which holds
    the short code if they need one. confirm reads a voice call's narration aloud
    and reports a yes; without it, such a call goes to their device.
    """
    return _Asking(client, threading.Event(), on_pending, confirm).run(request)


async def ask_async(
    client: Client,
    request: Request,
    *,
    on_pending: Callable[[str], Awaitable[object]] | None = None,
    confirm: Callable[[str], Awaitable[bool]] | None = None,
) -> Approval:
    """Like ask. If the task is cancelled the approval stays open, and asking again joins it."""
    loop = asyncio.get_running_loop()

    def on_loop(callback: Callable[[str], Awaitable[T]] | None) -> Callable[[str], T] | None:
        if callback is None:
            return None

        async def call(text: str) -> T:
            return await callback(text)

        return lambda text: asyncio.run_coroutine_threadsafe(call(text), loop).result()

    return await in_thread(lambda stop: _Asking(client, stop, on_loop(on_pending), on_loop(confirm)).run(request))


@dataclass
class _Asking:
    client: Client
    stop: threading.Event
    on_pending: Callable[[str], object] | None
    confirm: Callable[[str], bool] | None

    def run(self, request: Request) -> Approval:
        held: Answer = {}
        try:
            held = self.client._send("/gate", self._gate_body(request), self.stop)
            if "approval_id" not in held:
                raise not_argseal()
            return _conclude(request, held, self._settle(held))
        except ArgsealError as error:
            return Approval(_ENDINGS.get(error.code, "refused"), error.say, held.get("approval_id", ""), error=error)

    def _gate_body(self, request: Request) -> Answer:
        return {
            **call_of(request.tool, request.args, request.target),
            "login_hint": request.user,
            "scope": " ".join(request.scopes) or None,
            "binding_message": request.message,
            "requested_expiry": request.expiry,
            "supersedes": request.supersedes,
            "idempotency_key": request.idempotency_key,
            "request_context": dict(request.context) if request.context else None,
            "no_voice": self.confirm is None,
        }

    def _settle(self, held: Answer) -> Answer:
        path = "/approvals/" + urllib.parse.quote(held["approval_id"], safe="")
        if self.stop.is_set():
            return held
        if held["status"] == "confirm" and self.confirm:
            answer = "yes" if self.confirm(held["narration"]) is True else "no"
            spoken = {"answer": answer, "narration": held["narration"], "execution_started": False}
            try:
                return self.client._send(path + "/confirm", spoken, self.stop)
            except ArgsealError as error:
                if error.code != "not_pending":
                    raise
            return self.client._send(path, None, self.stop)
        if held["status"] not in ("pending", "approved"):
            return held
        if self.on_pending:
            self.on_pending(held["say"])
        return self._wait(path, held)

    def _wait(self, path: str, held: Answer) -> Answer:
        """Watch without collecting, so that only the last step can lose a token."""
        until, interval = time.monotonic() + held.get("expires_in", 0), held.get("interval", 5)
        grant = {"grant_type": "urn:openid:params:grant-type:ciba", "auth_req_id": held["auth_req_id"]}
        while True:
            began = time.monotonic()
            try:
                seen = self.client._send(path, None, self.stop, hold=25, until=until)
                if seen["status"] == "approved":
                    return self.client._send("/oauth/token", urllib.parse.urlencode(grant), self.stop)
                if seen["status"] != "pending":
                    return seen
            except ArgsealError as error:
                if error.code in ("slow_down", "too_many_requests"):
                    interval += 5
                # After one of these, the next look at the approval tells its end.
                elif error.code not in ("invalid_grant", "access_denied", "expired_token"):
                    raise
            self.stop.wait(began + interval - time.monotonic())


def _conclude(request: Request, held: Answer, last: Answer) -> Approval:
    approval_id = held["approval_id"]
    if token := last.get("access_token"):
        # A client that may not learn who exists can get a pseudonym, which starts with ~.
        sub = held.get("sub") or claims_of(token).get("sub", "~")
        user = request.user if sub.startswith("~") else sub
        return Approval("approved", sentence("approved"), approval_id, token, user)
    if last["status"] in ("issued", "redeemed"):
        return Approval("lost", sentence("lost" if last["status"] == "issued" else "already_redeemed"), approval_id)
    return Approval(_ENDINGS.get(last["status"], "cancelled"), last["say"], approval_id)

"""What a model is told when the server has sent no sentence.

These are the server's own words, and a test holds the two together.
"""

_INVALID = "The request was not valid, so nothing has been done."

_SENTENCES = {
    "approved": "That is approved, but it has not been done yet.",
    "lost": (
        "The approval was lost on its way to me, so nothing has been done. Tell me if you want me to ask for a new one."
    ),
    "denied access_denied": "That was not approved, so I have not done it and will not ask again.",
    "expired": "The approval ran out before it was used, so nothing has been done.",
    "superseded": "That request was replaced by a newer one, and will not be carried out.",
    "cancelled": "That request was cancelled, so nothing has been done.",
    "already_redeemed": "That has already been started, so I will not run it again.",
    "unknown_user_id": "I could not reach anyone for approval, so nothing has been done.",
    "too_many_requests": "There have been too many requests just now, so nothing has been done. Please wait a minute.",
    "unauthorized_client invalid_client unauthorized forbidden invalid_scope": (
        "I do not have permission to do that, so I have not done it and will not try another way."
    ),
    "insufficient_user_authentication invalid_token invalid_dpop_proof "
    "user_mismatch tool_mismatch args_mismatch stale_context": (
        "I do not have an approval for exactly that, so nothing has been done."
    ),
    "halt": "An administrator has stopped this for now, so nothing has been done and I will not try another way.",
    "temporarily_unavailable unexpected_answer": (
        "Approvals are unavailable right now, so nothing has been done. "
        "This is not a refusal; please try again shortly."
    ),
}


def sentence(code: str) -> str:
    """Return the sentence for an error code, or for "approved" or "lost"."""
    return next((text for codes, text in _SENTENCES.items() if code in codes.split()), _INVALID)


def refusal_sentence(refused_by: str) -> str:
    """Return the sentence for an answer's refused_by."""
    return sentence("halt" if refused_by == "halt" else "forbidden")


def change_note(args: str) -> str:
    """Return what a model is told of the arguments, in JSON, that were approved in place of its own."""
    return (
        "The person changed this call before approving it. These arguments were approved in place of yours: "
        f"{args} Tell the user so, and do not make the first call again."
    )


def pending_sentence(short_code: str) -> str:
    """Return the sentence for a request that is open, with its short code if it has one."""
    code = f" Your code is {' '.join(short_code)}." if short_code else ""
    return "I have asked for approval. Nothing will be done until it is given." + code

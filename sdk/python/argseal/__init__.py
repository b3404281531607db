"""Ask a person to approve an agent's call, and guard the tool that runs it.

The arguments go to the server as they are: nothing here hashes or decides.
"""

from ._ask import Approval, Outcome, Request, ask, ask_async
from ._client import Args, ArgsealError, Client, Target
from ._guard import Caller, Guard

__all__ = [
    "Approval",
    "Args",
    "ArgsealError",
    "Caller",
    "Client",
    "Guard",
    "Outcome",
    "Request",
    "Target",
    "ask",
    "ask_async",
]

"""Notices calls that are made together."""

import contextlib
import secrets
import threading
from collections.abc import Iterator


class Batches:
    """Gives one id to the calls of a user and tool that are being sent at the same time.

    None of them can be a correction of another, whose answer has not come yet.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: dict[tuple[str, str], tuple[str, int]] = {}

    @contextlib.contextmanager
    def join(self, user: str, tool: str) -> Iterator[str]:
        key = (user, tool)
        with self._lock:
            batch, count = self._open.get(key) or (secrets.token_urlsafe(9), 0)
            self._open[key] = (batch, count + 1)
        try:
            yield batch
        finally:
            with self._lock:
                _, count = self._open.pop(key)
                if count > 1:
                    self._open[key] = (batch, count - 1)

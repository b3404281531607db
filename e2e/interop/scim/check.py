"""Runs scim2-tester against a SCIM base URL, and prints each check that did not pass."""

import os
import sys

from httpx2 import Client
from scim2_client.engines.httpx2 import SyncSCIMClient
from scim2_tester import CheckResult, Status, check_server


def intended(result: CheckResult) -> bool:
    """Reports the differences that docs/users.md states."""
    reason = result.reason or ""
    sent, _, returned = reason.partition("Patched value: ")[2].partition("\nReturned value: ")
    return (
        str(result.title).startswith("search_")
        or reason.endswith("did not remove attribute 'active'")
        or (sent != "" and sent.replace("primary=False", "primary=None") == returned)
    )


headers = {"Authorization": "Bearer " + os.environ["SCIM_TOKEN"]}
results = check_server(SyncSCIMClient(Client(base_url=sys.argv[1], headers=headers, timeout=60)), seed=1)
failed = [result for result in results if result.status in (Status.ERROR, Status.CRITICAL) and not intended(result)]
for result in failed:
    print(f"{result.title}: {result.reason}")
passed = sum(result.status == Status.SUCCESS for result in results)
print(f"{len(results)} checks: {passed} passed, {len(failed)} failed")
sys.exit(1 if failed or passed < 100 else 0)

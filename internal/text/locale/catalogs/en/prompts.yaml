prompt.subject: "{client} asks for your approval"
prompt.body: Answer within {time}.
prompt.brief: "{client}: approve? {time} left"
prompt.seconds: "{count} s"
prompt.minutes: "{count} min"
prompt.hours: "{count} h"
prompt.caution: Do not forward this message. If you did not ask for this, open the request and say so.
prompt.quote: "In the words of {client}, not checked:"
prompt.more: This request has more details than fit here. Open it to see them all.
prompt.open: Open the request
prompt.approve: Approve
prompt.deny: Deny
prompt.next: Next
prompt.telegram.press_again: "If this message does not change after you press, press again: Telegram drops a press while the server is asleep or offline."
prompt.private: Only you can see this link, and it can approve. Do not pass it on.
prompt.tool: Action
prompt.scopes: Access
prompt.closed.subject: "{client} asked for your approval"
prompt.closed.approved: You approved this request.
prompt.closed.answered: "No request in this list is waiting any more. Open it to see what became of each."
prompt.closed.denied: You denied this request.
prompt.closed.unverified: This request ended because it could not be confirmed that it was you.
prompt.closed.abandoned: This request expired without an answer.
prompt.closed.expired: This request expired without an answer.
prompt.closed.undeliverable: This request ended because it could not be delivered.
prompt.closed.superseded: This request was replaced by a newer one.
prompt.closed.cancelled: This request was cancelled.
notice.subject: Security notice about your approvals
notice.device_added: A new device can now approve requests for you at {host} ({device}). If this was not you, tell your administrator now.
notice.device_removed: A device was removed from your approvals at {host} ({device}). If this was not you, tell your administrator now.
notice.invited: An invitation to enrol a device was made for you at {host}. If you did not expect it, tell your administrator now.
notice.address_changed: Your contact details for approvals at {host} were changed. If you did not expect it, tell your administrator now.
notice.away: "You are marked as away at {host} until {until}. If you did not expect it, tell your administrator now."
notice.away_with_deputy: "You are marked as away at {host} until {until}, and {name} can approve in your place. If you did not expect it, tell your administrator now."
notice.back: "You are no longer marked as away at {host}, and you have no deputy."
notice.deputy_named: "You are the deputy of {name} at {host} until {until}, and may be asked to approve in their place."
notice.deputy_relieved: "You are no longer the deputy of {name} at {host}."
notice.pair.subject: Pair with Argseal
notice.pair: Press the button to answer approval requests from {host} on this phone.
notice.pair.button: Pair this phone
notice.ntfy.quota.subject: "ntfy's daily quota is nearly used up"
notice.ntfy.quota: "ntfy takes only {count} more messages today, and an approval needs two or more. After that, no request can reach this phone until the next day."
notice.test.title: Sample request
notice.test.action: none; this is only a test
notice.test.open: Open the inbox
notice.test.subject: Test message
notice.test: This is a test from {host}. Approval requests can reach you here. You need not do anything.

prompt.team.subject: "{client} asks for your approval on behalf of {user}"
prompt.team.caution: "Do not forward this message. The link is yours alone."
prompt.reminder: "Reminder: {subject}"
prompt.permit.show: "Allow more…"
prompt.permit.grant: "Approve and allow"
prompt.revoke: "Revoke the permit"
prompt.closed.pending: "Your approval is counted. Others still have to answer."
prompt.closed.no_longer_asked: "You are no longer among those who may answer this request."
prompt.closed.approved_by: "Approved by {names}."
prompt.closed.denied_by: "Denied by {names}."
prompt.changed_by: "Changed by {name}."

pages.save: Save
pages.copy: Copy the link
pages.copied: Link copied
pages.sign_out: Sign out
pages.offline: The server could not be reached. Check your connection and try again.
pages.ask_invitation: Ask your administrator for an invitation.
pages.get_app: "Open the {name} app, and set up approvals there."
pages.model_translated: This page was translated by a language model.
pages.still: "This page does not update by itself. Reload it to see where things stand."
pages.out_of_touch: "This page has lost touch with the server, so it may be out of date. It keeps trying."
pages.reopen: "Open the page again"

pages.unknown.title: Nothing is here
pages.unknown.text: The link may be incomplete, or the request ended some time ago. Open the link again from the message that you received.
pages.outage.title: Please try again
pages.outage.text: The service is having trouble. Reload this page in a moment to see where things stand.
pages.refused.title: That did not go through
pages.refused.text: Nothing was changed. Open the page again and retry.

pages.card.asks: "{client} is asking"
pages.card.asked: "{client} asked"
pages.card.left: "{time} left"
pages.card.days: "{days} d {hours} h"
pages.card.open_app: "Open in the app"
pages.card.reveal: Show all
pages.card.facts: More about this request
pages.card.claim: In the words of {client}
pages.card.claim_unchecked: This message has not been checked.
pages.card.scopes: Access
pages.card.approve: Approve
pages.card.deny: Deny
pages.card.report: I didn't ask for this
pages.card.reported: Thank you for reporting it. {client} cannot ask you again for 20 minutes, and the report is on record for your administrator.
pages.card.passkey_hint: You will confirm with your passkey.
pages.card.code: Code
pages.card.code_hint: Type the four digits that {client} gave you. You can ask to hear them again.
pages.card.withdraw: Withdraw my approval
pages.card.result: Result
pages.card.result_caption: Reported by the service that ran it
pages.card.tool: "Action: {tool}"
pages.card.reference: "Reference: {id}"
pages.card.requested: "Requested:"
pages.card.suspect: "You reported another request from {client}. Approve this one only if you asked for it."
pages.card.suspect_team: "{user} reported another request from {client} as one that they did not ask for."
pages.card.over: "The time to answer has run out."
pages.card.elsewhere: "This was answered on another page or device."
pages.card.took_back: "You took back your approval. You can answer again."
pages.card.no_withdrawals: "You have taken back your approval three times, which is the limit. Denying now ends the request for everyone."

pages.phase.pending.title: Waiting for you
pages.phase.pending.text: Nothing happens unless you approve.
pages.phase.approved.title: Approved
pages.phase.approved.text: It can now be carried out once, exactly as shown. You can go back to {client}. If it has stopped waiting, nothing runs until it asks again.
pages.phase.confirmed.title: Approved
pages.phase.confirmed.text: You can go back to {client}.
pages.phase.redeemed.title: Approved and used
pages.phase.redeemed.text: It was handed over to be carried out. No result has been reported yet.
pages.phase.succeeded.title: Done
pages.phase.succeeded.text: It was approved, and the service reports that it was carried out.
pages.phase.failed.title: Approved, but it failed
pages.phase.failed.text: The service reports a failure. Check with {client} before you try again.
pages.phase.denied.title: Denied
pages.phase.denied.text: This request will not go ahead.
pages.phase.withdrawn.title: Withdrawn
pages.phase.withdrawn.text: You took your approval back in time. This request will not go ahead.
pages.phase.unverified.title: Not confirmed
pages.phase.unverified.text: We could not confirm that it was you, so nothing was approved. Contact {client} if you still want this.
pages.phase.expired.title: Expired
pages.phase.expired.text: This request expired without an answer, so nothing was approved. If you still want it, ask {client} to send it again.
pages.phase.lapsed.title: Approved, but not used
pages.phase.lapsed.text: The approval expired before it was used, and cannot be used now.
pages.phase.superseded.title: Replaced
pages.phase.superseded.text: "{client} replaced this with a newer request, so this one will not go ahead. Look for the new one."
pages.phase.changed.title: "Changed"
pages.phase.changed.text: "An approver changed this request, so it will not go ahead as shown here. If your answer is needed, you get the changed one."
pages.phase.cancelled.title: Cancelled
pages.phase.cancelled.text: This request was cancelled and will not go ahead. There is nothing for you to do.
pages.phase.wrong_code.title: "Not confirmed"
pages.phase.wrong_code.text: "The code was wrong three times, so nothing was approved. Contact {client} if you still want this."
pages.phase.resent.title: "Must be asked again"
pages.phase.resent.text: "This request ended because an approver's devices changed after it was made. Nothing was approved. If {client} asks again, you will get a new request."
pages.phase.undeliverable.title: "Not approved"
pages.phase.undeliverable.text: "This request ended because those who must approve it could not do so. Nothing was approved."

pages.way.app: To approve this, open the app on your enrolled phone.
pages.way.voice: To approve this, answer {client} in your conversation.
pages.way.too_new: Your device was set up after this request was made, so for your safety it cannot approve it. Ask {client} to send the request again.
pages.way.older: "Your device was set up after this request was made, so it cannot approve it. Use the message that you were sent instead."
pages.way.link_ended: "Your devices or your account changed after this link was sent, so for your safety it cannot approve. Ask {client} to send the request again."
pages.way.no_key: "Approving this needs a device that is set up for approvals. Set one up, then ask {client} to send the request again."
pages.way.address: Approving this needs a passkey, and passkeys do not work at this address. Tell your administrator that the service needs a domain name, not an IP address.
pages.way.weak_key: "Approving this needs a device that checks your face, fingerprint or PIN, and yours is not set up for that."
pages.way.own_only: "Your device was set up to approve only your own requests. To approve for others, ask your administrator for an invitation."

pages.problem.late: This request was already answered or had ended, so your last answer changed nothing.
pages.problem.other_card: Your answer was not for what is shown here. Read it and answer again.
pages.problem.needs_key: This link alone cannot approve. Nothing was approved.
pages.problem.needs_check: "Your device must check that it is you, by face, fingerprint or PIN. Nothing was approved. Tries left: {tries}."
pages.problem.check_failed: "The passkey check did not succeed, so nothing was approved. Try again, or use another device. Tries left: {tries}."
pages.problem.wrong_code: "That is not the code. Tries left: {tries}."
pages.problem.short_code: "The code has four digits. That did not count as a try."

pages.passkey.needs_script: Passkeys need JavaScript. Turn it on, or open this page in another browser.
pages.passkey.failed: The passkey check did not finish. You can try again.
pages.passkey.duplicate: This device already has your passkey. Open the invitation on the device that you want to add.
pages.passkey.unsupported: This browser cannot use passkeys.
pages.passkey.elsewhere: If this page opened inside another app, choose “Open in browser” from that app's menu, or copy the link into Safari or Chrome.
pages.passkey.address: Passkeys do not work at this address. Tell your administrator that the service needs a domain name, not an IP address.

pages.sign_in.title: Sign in
pages.sign_in.text: Use the passkey that you set up for this site.
pages.sign_in.again_title: Confirm that it is you
pages.sign_in.again_text: This page needs a recent check with your passkey.
pages.sign_in.button: Use my passkey
pages.sign_in.first: No passkey yet?
pages.sign_in.lost: Nothing was changed. Use your passkey, then try again.
pages.sign_in.refused: That passkey was not accepted. It may have been removed. Try another, or ask your administrator.
pages.sign_in.repeat: "You had been signed out, so what you last pressed did not go through. Do it again if you still want to."

pages.upstream.button: Sign in with {provider} to set one up
pages.upstream.refused.title: That sign-in did not work
pages.upstream.refused.text: It was cancelled, took too long, or does not match an account here. Try again, or ask your administrator for an invitation.
pages.upstream.stale.title: Sign in again first
pages.upstream.stale.text: Your provider used an earlier sign-in and did not ask again. Sign out there, or open this page in a private window, and start again.
pages.upstream.undated.title: Ask for an invitation
pages.upstream.undated.text: Your provider does not say when you signed in, so this way cannot be used yet. Ask your administrator for an invitation.
pages.upstream.enrolled.title: You already have a device
pages.upstream.enrolled.text: Sign in with its passkey to add another. If you have lost it, ask your administrator for an invitation.
pages.upstream.outage.title: "The sign-in could not be finished"
pages.upstream.outage.text: "Your provider or this service is having trouble. Wait a moment before you try again."
pages.upstream.restart: "Start again"

pages.enrol.title: Set up your passkey
pages.enrol.for: For {user}
pages.enrol.text: A passkey proves that it is you with your face, fingerprint or screen lock. These never leave your device.
pages.enrol.name: Name of this device
pages.enrol.button: Create passkey
pages.enrol.not_you: If this is not you, close this page.
pages.enrol.bad_name: Use a shorter name, in plain text.
pages.enrol.full: This device cannot be added until you remove one of your others.
pages.enrol.refused: The passkey was not accepted. Try again on a device with a screen lock or PIN.
pages.enrol.spent.title: This invitation no longer works
pages.enrol.spent.text: It has been used, has expired, or was replaced by a newer one. If you did not use it yourself, ask your administrator for another.

pages.inbox.title: Inbox
pages.inbox.pending: Waiting for you
pages.inbox.none_pending: Nothing needs your answer.
pages.inbox.past: Earlier
pages.inbox.open: "Still open, and not waiting for you"
pages.inbox.older: "Show older requests"
pages.inbox.cut: "Older requests are not shown."

pages.settings.title: Settings
pages.settings.user: Signed in as {user}
pages.done.enrolled: Your passkey is ready. It can approve requests made from now on.
pages.done.removed: The device was removed.
pages.done.channels: Your choice was saved.
pages.done.user_code: Your personal code was saved.
pages.done.enrolled_admin: "Your passkey is ready. Use it to sign in to the console."
pages.done.signed_out: "You are signed out."
pages.done.permit: "The permit has ended. You will be asked again for such calls."
pages.done.permit_overlapped: "The permit has ended. Another of your permits may still allow such calls, so check those that are left."
pages.done.uninvited: "The invitation no longer works."
pages.done.renamed: "The name was saved."
pages.done.away: "You are marked as away."
pages.done.back: "You are no longer marked as away."
pages.done.no_user_code: "Your personal code was cleared."
pages.not_done.removed: That device had already been removed.
pages.not_done.channels: Choose at least one way to be reached.
pages.not_done.user_code: Your personal code was not changed. Use 4 to 64 characters.
pages.not_done.uninvited: "That invitation had already been used or had ended. Check the list of your devices."
pages.not_done.renamed: "The name was not changed. Use a shorter one, in plain text."
pages.not_done.no_user_code: "Your personal code was not cleared."

pages.devices.title: Your devices
pages.devices.passkey: Passkey
pages.devices.device_key: App
pages.devices.pairing: "Paired phone"
pages.devices.this: in use here
pages.devices.add: Add a device
pages.devices.scan: "Scan this with the new device. It works once, until:"
pages.devices.qr: QR code of the invitation
pages.devices.keep_secret: Whoever uses this can approve in your name. Never give it to a caller or an assistant.
pages.devices.here: Add a passkey from this browser
pages.devices.remove: Remove
pages.devices.keep: Keep
pages.devices.remove_named: Remove {device}
pages.devices.remove_text: It will no longer be able to sign in, approve, or get notifications.
pages.devices.remove_pairing: "This phone will no longer get your requests, and the buttons that it already has will stop working."
pages.devices.remove_ends: "Permits that it may have granted end, and so do its approvals that have not been used yet. Links that you were already sent stop approving."
pages.devices.remaining: "These can still approve a new request:"
pages.devices.none_remaining: "Nothing else can approve for you."
pages.devices.by_channel: "{channel}, for requests that need only a tap"
pages.devices.remove_this: You will be signed out here.
pages.devices.remove_last: This is your only passkey. Without it you cannot open your inbox until you enrol again.
pages.devices.rename: "Rename"
pages.devices.rename_named: "Rename {device}"
pages.devices.new_name: "New name"
pages.devices.outstanding: "An invitation to add a device is open until:"
pages.devices.show: "Show it"
pages.devices.uninvite: "Revoke it"
pages.devices.replaces: "A new invitation replaces the open one."

pages.push.title: Notifications on this device
pages.push.unsupported: This browser cannot show notifications. On an iPhone or iPad, choose Share, then Add to Home Screen, and open it from there.
pages.push.off: Get a notification when a request is waiting for you.
pages.push.on: Notifications are on. Signing out here turns them off.
pages.push.blocked: Notifications are blocked for this site. Allow them in your browser's settings, then try again.
pages.push.failed: That did not work. Try again, or use another browser.
pages.push.turn_on: Turn on notifications
pages.push.turn_off: Turn off notifications

pages.channels.title: How to reach you
pages.channels.text: If none of your choices can be used for a request, it comes another way.
pages.channel.fcm: App notification
pages.channel.web_push: Browser notification
pages.channel.slack: Slack
pages.channel.teams: Microsoft Teams
pages.channel.telegram: Telegram
pages.channel.ntfy: ntfy
pages.channel.sms: Text message
pages.channel.email: E-mail
pages.channel.webhook: Your organisation's own system

pages.user_code.title: Personal code
pages.user_code.text: Some services must give this code before they may send you a request. Use 4 to 64 characters, and not a password that you use elsewhere.
pages.user_code.label: New code
pages.user_code.set: "You have a code. It cannot be shown."
pages.user_code.unset: "You have no code."
pages.user_code.clear: "Clear my code"

pages.team.user: "On behalf of"
pages.team.why: "Why you are asked"
pages.team.why.self: "It is made on your behalf."
pages.team.why.manager: "You are the manager of {user}."
pages.team.why.group: "You are in the group {group}."
pages.team.why.named: "You are named as an approver of this action."
pages.team.why.deputy: "You are the deputy of {name}, and answer in their place."
pages.team.why.escalated: "The request was escalated to you."
pages.team.approved: "Approved by"
pages.team.deputy: "{deputy}, as deputy for {name}"
pages.team.denied: "Denied by"
pages.team.needed: "Still needed"
pages.team.places: "{count} from {who}"
pages.team.nobody: "someone who is no longer available"
pages.phase.voted.title: "Your approval is counted"
pages.phase.voted.text: "Nothing happens until the others have approved too."
pages.phase.others.title: "Waiting for others"
pages.phase.others.text: "Nothing happens until they approve."
pages.way.others: "Other people must approve this request. You can still deny it."
pages.way.filled: "Someone else has already approved in the place that you could fill. You can still deny the request."
pages.way.out: "You have no tries left to approve this request. Others may still approve it, and you can still deny it."
pages.way.sponsored: "In the last 24 hours, an administrator set up your device, and also chose or set up someone who has approved. Only one of you can count, so someone else must approve."
pages.way.deputy_sponsored: "The administrator who made you a deputy also chose or set up someone who has approved. Only one of you can count, so someone else must approve."
pages.problem.not_yours: "That answer is not yours to give on this request."
pages.problem.unreadable: "That answer could not be used. A reason is plain text of up to 500 characters."
pages.card.reason: "Denying? Say why"
pages.card.reason_hint: "Optional. When you press Deny, the agent and any other approvers will see it."
pages.card.reason_given: "The reason given"
pages.card.lift: "Denied by mistake? Let it ask again"
pages.card.lifted: "{client} may now ask again."
pages.card.lifted_barred: "This denial no longer stops {client} from asking again, but a report or a later denial does for now."
pages.permit.title: "Allowed without asking"
pages.permit.granted: "You also allowed calls like this"
pages.permit.left: "Calls left: {count}. Until:"
pages.permit.used_up: "This permit is used up, so you will be asked again."
pages.permit.pinned: "Only with these values"
pages.permit.totals: "Left of the total"
pages.permit.calls: "Calls that it allowed"
pages.permit.no_calls: "None yet."
pages.permit.all_calls: "Show them in full ({count})"
pages.permit.older_calls: "Show earlier calls"
pages.permit.granted_at: "You gave this permit with: {title}"
pages.permit.call.used: "used"
pages.permit.call.open: "not used yet"
pages.permit.call.unused: "never used"
pages.permit.revoke: "Revoke"
pages.permit.ended: "The permit that you granted with this request has ended. Any other permit of yours still applies."
pages.change.button: "Change"
pages.change.title: "Change the request"
pages.change.text: "You will see the changed request before you approve it."
pages.change.example: "Write it like this: {number}"
pages.change.yes: "Yes"
pages.change.no: "No"
pages.change.back: "Back"
pages.change.review: "Review"
pages.change.unreadable: "A number could not be read for certain. Write it as in the example, with no more decimals than its currency has."
pages.change.same: "Nothing was changed. Change a value, or go back and answer the request as it is."
pages.change.refused: "The rules for this action do not allow that change. Try other values, or go back."
pages.change.by: "Changed by"
pages.change.draft: "Nothing changes unless you approve this."
pages.change.discard: "Back to the request as it was"
pages.batch.title: "Requests in this list: {count}"
pages.batch.waiting: "Waiting for you: {count}"
pages.batch.none_waiting: "None of them is waiting for you."
pages.batch.leave_out: "Leave this one out"
pages.batch.hint: "Those that you have left out are denied, and the rest are approved."
pages.batch.approve: "Approve the rest"
pages.batch.deny: "Deny all"
pages.batch.all: "See all that came with this one"
pages.away.offer: "Going away?"
pages.away.title: "Being away"
pages.away.text: "From now until you are back, requests go on to the next approver without waiting for you. You still get them, and can still answer."
pages.away.until: "Away until"
pages.away.zone: "Time zone:"
pages.away.deputy: "Deputy (optional)"
pages.away.deputy_hint: "Their e-mail address, phone number or id. They can approve in your place where deputies are allowed, but never what is asked on your own behalf. You are both told."
pages.away.bad_time: "Nothing was saved. Choose a date and time in the future, at most a year from now."
pages.away.bad_deputy: "Nothing was saved. That person cannot be your deputy. Give the whole e-mail address, phone number or id of someone else who has an account here."
pages.away.own: "You are away until:"
pages.away.own_deputy: "Your deputy is {name}."
pages.away.back: "I am back"
pages.away.replace: "Set it again"
pages.away.covering: "You are the deputy of {name} until:"
pages.queue.last: "Your last answer"
pages.queue.next: "The next request"
pages.follows.yours: "You denied the request before this one:"
pages.follows.others: "{name} denied the request before this one:"
pages.follows.no_reason: "No reason was given."
pages.follows.differs: "What differs now"
pages.follows.same: "Every value is the same as it was."
pages.follows.now: "Now"

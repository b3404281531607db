# One Argseal tenant. `argseal check` lists any fault with its line and fix.
# A value can come from the environment or from a file; docs/configuration.md
# shows how, and lists every key.

# The URL that clients and people use. Plain http works only on loopback.
issuer: http://localhost:8080
listen: 127.0.0.1:8080
# tls: {cert_file: cert.pem, key_file: key.pem}

# The store, and the key that seals it. Both are made at the first start.
# Keep a copy of the key, apart from any backup of the store.
data_dir: data
master_key_file: argseal.key

clients:
  # The agent's runtime asks for approvals. The card shows its name.
  - id: agent
    name: Support line
    secret: <agent secret>
    scopes: [openid, "payments:write"]
    tools: [refund, "get_*"]
  # The executor redeems a token before it runs the call.
  - id: payments
    secret: <executor secret>
    redeems: [refund, "get_*"]

# Sample data. `argseal users import` takes a CSV file of real users.
users:
  - {id: u1, name: Sample User, email: user@example.com}

# Who may use the console at /console. Each needs `argseal admin invite ID` first.
admins:
  - {id: first, name: Sample Admin, role: admin}

# How prompts reach people; docs/channels.md sets up each one. With none, a
# person who has enrolled a passkey finds requests in their inbox.
# channels:
#   webhook: {url: "https://example.com/argseal", secret: "<webhook secret>"}
#   slack: {bot_token: "${SLACK_BOT_TOKEN}", signing_secret: "${SLACK_SIGNING_SECRET}"}
#   sms: {account_sid: "${TWILIO_SID}", auth_token: "${TWILIO_TOKEN}", from: "+12025550100"}
#   fcm: {credentials_file: fcm.json}

# What each tool needs: none, voice, tap or verify. An unlisted tool is refused.
tools:
  refund:
    tier: tap
    scopes: ["payments:write"]
    title: Refund {amount} on order {order}
    fields:
      amount: {label: Amount, format: money, currency_from: currency}
      order: {label: Order}
      account: {label: To account, format: last4}
    # Uncomment to ask for a passkey above 500.
    # raise:
    #   - {when: "args.amount > 500", tier: verify}
  "get_*": {tier: none}

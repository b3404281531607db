# The config of both nodes in docker-compose.yml. Secrets come from the environment.
issuer: https://${ARGSEAL_HOST}
listen: 0.0.0.0:8080
trusted_proxies: [172.29.84.0/24]

redis:
  url: redis://:${REDIS_PASSWORD}@redis:6379
  # Fixed, so that the data stays in sight when the host's name changes.
  namespace: main
master_key: ${ARGSEAL_MASTER_KEY}

clients:
  - id: agent
    name: Support line
    secret: ${AGENT_SECRET}
    scopes: [openid, "payments:write"]
    tools: [refund]
  - id: payments
    secret: ${PAYMENTS_SECRET}
    redeems: [refund]

# Sample data. With no channel, requests wait in the person's inbox;
# docs/channels.md adds push, Slack, SMS and others.
users:
  - {id: u1, name: Sample User, email: user@example.com}

tools:
  refund:
    tier: tap
    scopes: ["payments:write"]
    title: Refund {amount} on order {order}
    fields:
      amount: {label: Amount, format: money, currency_from: currency}
      order: {label: Order}

# Clients, users and signing keys are the provider's. This file adds the rest.
issuer: ${ISSUER}

clients:
  - {id: agent, name: Support line, auth_method: provider, tools: [refund], redeems: [refund]}

channels:
  webhook: {url: "${HOOK_URL}", secret: "${HOOK_SECRET}"}

tools:
  refund:
    tier: tap
    title: Refund {amount} on order {order}

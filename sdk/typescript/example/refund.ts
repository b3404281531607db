// Asks for a refund, and runs it once the person approves. Set ARGSEAL_SERVER,
// ARGSEAL_CLIENT_ID and ARGSEAL_CLIENT_SECRET, then: node dist/example/refund.js u1
import { ask, Client, guard } from "argseal";

const { ARGSEAL_SERVER = "http://localhost:8080", ARGSEAL_CLIENT_ID = "", ARGSEAL_CLIENT_SECRET = "" } = process.env;
const client = new Client({ server: ARGSEAL_SERVER, id: ARGSEAL_CLIENT_ID, secret: ARGSEAL_CLIENT_SECRET });
const user = process.argv[2] ?? "u1";

const refund = guard(client, "refund", (held: { order: string; amount: number }) => {
  return `Refunded ${held.amount} on order ${held.order}.`;
});

const args = { order: "A-1001", amount: 40, currency: "USD" };
const request = { user, tool: "refund", args, scopes: ["payments:write"] };
const approval = await ask(client, { ...request, onPending: ({ say }) => console.log(say) });
console.log(approval.outcome === "approved" ? await refund(approval, args) : approval.say);

// A back end for a voice platform's tools. It echoes each call that Argseal forwards.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const webhook = new Webhook(process.env.FORWARD_SECRET);
createServer(async (request, response) => {
  let call;
  try {
    call = webhook.verify(await text(request), request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  if (call.type !== "call.run") return response.writeHead(400).end();
  const { tool, args, user } = call.data;
  response.end(JSON.stringify({ ran: tool, args, for: user?.id }));
}).listen(process.env.PORT ?? 3000, "127.0.0.1");

// Holds a conversation with the official TypeScript client, and prints all that it hears.
// Arguments: the SDK's major version, the calls as JSON, then a URL or the server's command.
const [major, script, command, ...args] = process.argv.slice(2);
const modules = major === "1" ? ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js"] : ["client", "client/stdio"];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const print = (heard) => console.log(JSON.stringify(heard));
const client = new sdk.Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } });
client.setRequestHandler(sdk.ElicitRequestSchema ?? "elicitation/create", ({ params }) => {
  print(params.message);
  return { action: "accept", content: { name: "Sample" } };
});
await client.connect(
  command.startsWith("http://")
    ? new sdk.StreamableHTTPClientTransport(new URL(command))
    : new sdk.StdioClientTransport({ command, args, env: process.env }),
);

const call = (params, options) => (major === "1" ? client.callTool(params, undefined, options) : client.callTool(params, options));
const offers = client.getServerCapabilities();
print([client.getServerVersion(), offers, client.getNegotiatedProtocolVersion?.(), await client.listTools()]);
if (offers.resources) {
  const { resources } = await client.listResources();
  print([resources, await client.readResource({ uri: resources[0].uri })]);
}
if (offers.prompts) {
  const { prompts } = await client.listPrompts();
  print([prompts, await client.getPrompt({ name: prompts[0].name })]);
}
for (const params of JSON.parse(script)) {
  let releasing;
  // The gateway's own progress, while it waits for the person, stays below 1.
  const onprogress = ({ progress }) => progress >= 1 && (releasing = call({ name: "release", arguments: {} }));
  print([await call(params, { onprogress }).catch((error) => error.message), await releasing]);
}
await client.close();

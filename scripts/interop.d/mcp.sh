# The gateway, between the official MCP SDKs, FastMCP and the reference servers.
installed="$tools/mcp"
python_env "$installed" e2e/interop/mcp/requirements.txt
npm install --prefix "$installed" --ignore-scripts --no-audit --no-fund --loglevel=error zod@4.6.7 \
  @modelcontextprotocol/{sdk@1.32.3,client@2.6.0,server@2.6.0,node@2.1.2,server-everything@2026.8.31,server-memory@2026.8.31}
cp e2e/interop/mcp/*.mjs "$installed/"
go build -tags interop -o "$installed/gopeer" ./e2e/interop/mcp/gopeer
go test -count=1 -tags interop -parallel 2 ./e2e/agents -run '^TestMCP'

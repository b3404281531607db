# Schemathesis makes requests from docs/openapi.yaml, and holds each answer to it.
venv="$PWD/.tools/schemathesis-4.32.5"
if [ ! -e "$venv/installed" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet schemathesis==4.32.5 hypothesis==6.179.0
  touch "$venv/installed"
fi
ARGSEAL_SCHEMATHESIS="$venv/bin/schemathesis" go test -tags interop -count=1 -v ./e2e/operations -run Schemathesis

# scim2-tester checks the SCIM routes against RFC 7643 and RFC 7644.
venv="$PWD/.tools/scim2-tester-0.6.5"
if [ ! -e "$venv/installed" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet scim2-tester==0.6.5 scim2-client==0.14.1 scim2-models==0.12.4 httpx2==2.18.4
  touch "$venv/installed"
fi
ARGSEAL_SCIM_PYTHON="$venv/bin/python" go test -tags interop -count=1 -v ./e2e/interop/scim

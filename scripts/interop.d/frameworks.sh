# The adapters, against the real agent frameworks with scripted models, and Authlib.
installed="$tools/frameworks"
python_env "$installed" e2e/interop/frameworks/requirements.txt
npm install --prefix "$installed" --ignore-scripts --no-audit --no-fund --loglevel=error ai@6.0.347 zod@4.6.7

go test -count=1 -tags interop -parallel 2 ./e2e/agents -run '^TestFramework'

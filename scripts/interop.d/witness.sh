# litewitness, a witness that is not ours, cosigns the log.
witness="$tools/torchwood-0.6.1"
[ -x "$witness/witnessctl" ] || GOBIN="$witness" go install filippo.io/torchwood/cmd/{litewitness,witnessctl}@v0.6.1
ARGSEAL_WITNESS="$witness" go test -tags interop -count=1 -v ./e2e/evidence -run RealWitness

# A real release for this machine: its image, its package, and `go install` from git.
have skopeo || install_packages skopeo
dist=$(mktemp -d)
trap 'rm -rf "$dist"' EXIT
scripts/release --version 1.2.3 --target "linux/$(go env GOHOSTARCH)" --out "$dist"
ARGSEAL_DIST="$dist" go test -tags interop -count=1 -v ./e2e/interop/deploy -skip Chart

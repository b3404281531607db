# Helm installs the chart on a real kube-apiserver, and the image serves what it rendered.
kubernetes="$PWD/.tools/kubernetes-1.34.3"
if [ ! -x "$kubernetes/bin/kube-apiserver" ]; then
  have micromamba || {
    echo "This test gets Helm, etcd and kube-apiserver from conda-forge; install micromamba and run it again." >&2
    exit 1
  }
  micromamba create --quiet --yes --prefix "$kubernetes" --channel conda-forge kubernetes-helm=4.2.0 kubernetes-server=1.34.3 etcd=3.4.16
fi
have skopeo || install_packages skopeo
dist=$(mktemp -d)
trap 'rm -rf "$dist"' EXIT
scripts/release --version 1.2.3 --target "linux/$(go env GOHOSTARCH)" --out "$dist"
PATH="$PATH:$kubernetes/bin" ARGSEAL_DIST="$dist" go test -tags interop -count=1 -v ./e2e/interop/deploy -run Chart

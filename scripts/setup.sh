# Fetches what the tests need and this machine lacks, and puts it on PATH.
# Sourced by scripts/test, from the repository's root. It needs Go already.

tools="$PWD/.tools"
mkdir -p "$tools/bin"
export PATH="$tools/bin:$PATH"

have() { command -v "$1" >/dev/null; }

# Without root, Debian's packages are unpacked under .tools and run from there.
unpack_debs() {
  local state="$tools/apt" root="$tools/root" deb path
  mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$root"
  local apt=(apt-get -qq -o "Dir::State::lists=$state/lists" -o "Dir::Cache=$state/cache" -o Debug::NoLocking=1)
  "${apt[@]}" update
  "${apt[@]}" install -y --download-only --no-install-recommends "$@"
  for deb in "$state"/cache/archives/*.deb; do dpkg -x "$deb" "$root"; done
  local libs
  libs=$(find "$root/usr/lib" "$root/lib" -maxdepth 2 -type d -path '*-linux-gnu*' 2>/dev/null | paste -sd: || true)
  for path in "$root"/usr/{lib/chromium/chromium,bin/redis-server,bin/skopeo,sbin/pgbouncer} "$root"/usr/lib/postgresql/*/bin/{initdb,postgres,pg_basebackup}; do
    [ -e "$path" ] || continue
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s" "$@"\n' "$libs" "$path" >"$tools/bin/${path##*/}"
    chmod +x "$tools/bin/${path##*/}"
  done
}

install_packages() {
  echo "Installing $*" >&2
  if ! have apt-get; then
    echo "The tests need these programs; install them with your package manager and run this again: $*" >&2
    return 1
  elif [ "$(id -u)" = 0 ]; then
    apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install -y --no-install-recommends "$@" >/dev/null
  elif have sudo && sudo -n true 2>/dev/null; then
    sudo apt-get -qq update && sudo apt-get -qq install -y --no-install-recommends "$@" >/dev/null
  else
    unpack_debs "$@"
  fi
}

for program in go node npm python3; do
  have "$program" || {
    echo "The tests need Go 1.26, Node.js 20 with npm, and Python 3.10, or later ones; $program is missing." >&2
    exit 1
  }
done

missing=()
have redis-server || have valkey-server || missing+=(redis-server)
have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || missing+=(postgresql)
have pgbouncer || [ -x /usr/sbin/pgbouncer ] || missing+=(pgbouncer)
have chromium || have chromium-browser || have google-chrome || missing+=(chromium fonts-dejavu-core)
[ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"

[ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

# The real ntfy server carries prompts to a stand-in for the phone, and its answers back.
ntfy=$(command -v ntfy || echo "$PWD/.tools/ntfy-2.21.0/bin/ntfy")
if [ ! -x "$ntfy" ]; then
  have micromamba || {
    echo "This test needs the ntfy server, 2.16 or later, on PATH, or micromamba to install it." >&2
    exit 1
  }
  micromamba create -q -y -p "${ntfy%/bin/ntfy}" -c conda-forge ntfy=2.21.0
fi
ARGSEAL_NTFY="$ntfy" go test -tags interop -count=1 -v ./e2e/interop/ntfy

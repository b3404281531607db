package config

import (
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/argseal/argseal/internal/httpx/signedpost"
)

// IsLoopback reports whether host names this machine.
func IsLoopback(host string) bool {
	host = strings.ToLower(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

// Address adds a fault unless address is a host and port to listen on.
func (f *Faults) Address(at Pos, address string) {
	_, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		f.Add(at, "%q is not a host and port; write it like 127.0.0.1:8080", address)
	}
}

// Network reads an address or a CIDR range, or adds a fault.
func (f *Faults) Network(at Pos, text string) netip.Prefix {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address, address.BitLen())
	}
	network, err := netip.ParsePrefix(text)
	if err != nil {
		f.Add(at, "%q is not an address or range; write it like 192.0.2.1 or 192.0.2.0/24", text)
	}
	return network
}

// URL adds a fault unless text is an https URL, or an http URL on loopback. It
// never returns nil.
func (f *Faults) URL(at Pos, text string) *url.URL {
	parsed, err := url.Parse(text)
	switch {
	case text == "":
		f.Require(at, text)
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		f.Add(at, "is not a full URL; write it like https://example.com/path")
	case parsed.User != nil:
		f.Add(at, "must not hold a user name or password; remove the part before @")
	case parsed.Scheme == "http" && !IsLoopback(parsed.Hostname()):
		f.Add(at, "uses http, which is accepted only on loopback; write https://")
	default:
		return parsed
	}
	return &url.URL{}
}

// HookSecret adds a fault unless secret can sign webhooks.
func (f *Faults) HookSecret(at Pos, secret Secret) {
	if err := signedpost.CheckSecret(string(secret), signedpost.LeastKey); err != nil {
		f.Add(at, "%v", err)
	}
}

package outbound

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argseal/argseal/internal/config"
)

var errUnplugged = errors.New("unplugged")

// network is the resolver and dialer of these tests. It opens no socket.
type network struct {
	// answers are the resolver's, in turn; the last one stays.
	answers [][]string
	// reply, if set, is the peer's, over a pipe. If not, every dial fails.
	reply string

	mu      sync.Mutex
	dialled []string
}

func (n *network) client(t testing.TB, loopback bool, allow ...string) *Client {
	options := Options{Loopback: loopback, Resolve: n.resolve, Dial: n.dial, Allow: make([]config.Destination, len(allow))}
	for i, text := range allow {
		if err := options.Allow[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return New(options)
}

func (n *network) resolve(context.Context, string, string) (addresses []netip.Addr, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, text := range n.answers[0] {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	if len(n.answers) > 1 {
		n.answers = n.answers[1:]
	}
	return addresses, nil
}

func (n *network) dial(_ context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.dialled = append(n.dialled, address); n.reply == "" {
		return nil, errUnplugged
	}
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		if _, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
			_, _ = io.WriteString(far, n.reply)
		}
	}()
	return near, nil
}

func get(c *Client, url string) (status int, err error) {
	answer, err := c.Get(url)
	if err != nil {
		return 0, err
	}
	defer answer.Body.Close()
	_, err = io.ReadAll(answer.Body)
	return answer.StatusCode, err
}

func (n *network) want(t *testing.T, c *Client, url string, allowed bool) {
	t.Helper()
	n.dialled = nil
	_, err := get(c, url)
	if errors.Is(err, ErrBlocked) == allowed || errors.Is(err, errUnplugged) != allowed || (len(n.dialled) > 0) != allowed {
		t.Errorf("%s at %v: got %v after dialling %v; want allowed = %v", url, n.answers[0], err, n.dialled, allowed)
	}
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	for allowed, addresses := range map[bool][]string{
		true: {"203.0.113.7", "2001:db8::7", "::ffff:203.0.113.7", "64:ff9b::cb00:7107"},
		false: {
			"127.0.0.1", "127.8.8.8", "::1", "0.0.0.0", "0.1.2.3", "::", "10.0.0.7", "172.16.0.7", "192.168.0.7", "100.64.0.7", "169.254.0.7",
			"192.0.0.7", "198.18.0.7", "224.0.0.7", "255.255.255.255", "fe80::7", "fd00::7", "fec0::7", "ff02::7",
			"::ffff:10.0.0.7", "::10.0.0.7", "64:ff9b::a00:7", "64:ff9b:1::7", "2002:a00:7::", "2001::7",
		},
	} {
		for _, address := range addresses {
			n := &network{answers: [][]string{{address}}}
			c, literal := n.client(t, false), "https://"+net.JoinHostPort(address, "443")
			n.want(t, c, "https://rp.example.com/", allowed)
			n.want(t, c, literal, allowed)
			if err := c.Check(literal); (err == nil) != allowed {
				t.Errorf("Check(%s) = %v", literal, err)
			}
		}
	}
}

func TestWhatTheConfigAllows(t *testing.T) {
	for _, c := range []struct {
		url, address, allow string
		loopback, want      bool
	}{
		{"https://rp.example.com", "10.1.2.3", "10.0.0.0/8", false, true},
		{"https://rp.example.com", "10.1.2.3", "10.1.2.3", false, true},
		{"https://rp.example.com", "10.1.2.4", "10.1.2.3", false, false},
		{"https://RP.example.com.", "10.1.2.3", "rp.example.com", false, true},
		{"https://other.example.com", "10.1.2.3", "rp.example.com", false, false},
		{"https://rp.example.com", "169.254.0.7", "rp.example.com", false, false},
		{"http://rp.example.com", "10.1.2.3", "10.0.0.0/8", true, false},
		{"http://rp.example.com", "203.0.113.7", "", true, false},
		{"https://rp.example.com", "10.1.2.3", "", true, false},
		{"http://localhost:1", "127.0.0.1", "", true, true},
		{"http://[::1]:1", "::1", "", true, true},
		{"http://rp.localhost", "203.0.113.7", "", true, false},
		{"https://localhost", "127.0.0.1", "", false, false},
		{"https://localhost", "127.0.0.1", "127.0.0.1", false, true},
		{"http://localhost", "127.0.0.1", "127.0.0.1", false, false},
		{"ftp://rp.example.com", "203.0.113.7", "", true, false},
		{"https://user:secret@rp.example.com", "203.0.113.7", "", true, false},
	} {
		n := &network{answers: [][]string{{c.address}}}
		n.want(t, n.client(t, c.loopback, strings.Fields(c.allow)...), c.url, c.want)
	}
}

func TestTheAddressJudgedIsTheAddressDialled(t *testing.T) {
	n := &network{answers: [][]string{{"10.0.0.7", "203.0.113.7"}, {"10.0.0.7"}}}
	c := n.client(t, false)
	if n.want(t, c, "https://rp.example.com", true); !slices.Equal(n.dialled, []string{"203.0.113.7:443"}) {
		t.Errorf("dialled %v", n.dialled)
	}
	n.want(t, c, "https://rp.example.com", false)
}

func TestRedirectIsNotFollowed(t *testing.T) {
	n := &network{reply: "HTTP/1.1 302 Found\r\nLocation: /next\r\nConnection: close\r\n\r\n"}
	if status, err := get(n.client(t, true), "http://127.0.0.1"); status != http.StatusFound || err != nil || len(n.dialled) != 1 {
		t.Errorf("got %d, %v after dialling %v", status, err, n.dialled)
	}
}

func TestAnswersAreBounded(t *testing.T) {
	for reply, fits := range map[string]bool{
		"\r\n" + strings.Repeat("x", maxBody): true, "\r\n" + strings.Repeat("x", maxBody+1): false,
		"Big: " + strings.Repeat("x", 2*maxHeader) + "\r\n\r\n": false,
	} {
		n := &network{reply: "HTTP/1.1 200 OK\r\nConnection: close\r\n" + reply}
		if _, err := get(n.client(t, true), "http://127.0.0.1"); (err == nil) != fits {
			t.Errorf("%d bytes: got %v", len(reply), err)
		}
	}
}

func TestSilentPeerRunsOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		began := time.Now()
		_, err := get(New(Options{Loopback: true, Resolve: new(network).resolve, Dial: func(context.Context, string, string) (net.Conn, error) { return near, nil }}), "http://127.0.0.1")
		if err == nil || time.Since(began) != timeout {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

// With every name leading to a private address, no spelling of a URL reaches one.
func FuzzNoURLReachesAPrivateAddress(f *testing.F) {
	for _, url := range []string{"https://rp.example.com", "https://0x0a000007", "https://[fe80::7%25eth0]", "https://203.0.113.7@10.0.0.7", "https://203.0.113.7"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		n := &network{answers: [][]string{{"10.0.0.7"}}}
		_, _ = get(n.client(t, false), url)
		for _, dialled := range n.dialled {
			host, _, _ := net.SplitHostPort(dialled)
			if address := netip.MustParseAddr(host); address.IsPrivate() || !address.IsGlobalUnicast() {
				t.Errorf("%q dialled %s", url, dialled)
			}
		}
	})
}

// Package port hands out loopback ports to tests that run side by side.
package port

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
)

// Free returns a loopback port for a process that the test starts. It is
// below the range from which the kernel gives ports to outgoing connections,
// and a UDP socket marks it as taken to other tests until this one ends.
func Free(tb testing.TB) int {
	tb.Helper()
	for range 100 {
		port := 12_000 + rand.N(20_000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		mark, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		tb.Cleanup(func() { _ = mark.Close() })
		if probe, err := net.Listen("tcp", address); err == nil {
			_ = probe.Close()
			return port
		}
	}
	tb.Fatal("found no free port")
	return 0
}

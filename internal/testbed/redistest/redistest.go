// Package redistest starts real Redis or Valkey servers for tests, on loopback.
// Each is stopped, and its files removed, when its test ends.
package redistest

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	host     = "127.0.0.1"
	patience = 60 * time.Second
)

// Server is one redis-server process.
type Server struct {
	// URL is what a config's redis.url would hold.
	URL  string
	Addr string

	tb       testing.TB
	dir      string
	sentinel bool
	process  *os.Process
	exited   chan struct{}
}

// Start starts a server that flushes every write. Settings are further lines
// of its config file, such as "appendfsync no".
func Start(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	return start(tb, false, func(port string) []string { return append(durable(port), settings...) })
}

func durable(port string) []string {
	return []string{"port " + port, `save ""`, "appendonly yes", "appendfsync always", "repl-diskless-sync-delay 0"}
}

func start(tb testing.TB, sentinel bool, settings func(port string) []string) *Server {
	tb.Helper()
	s := &Server{tb: tb, dir: tb.TempDir(), sentinel: sentinel}
	tb.Cleanup(s.Kill)
	var err error
	// Another test may take the port first.
	for range 5 {
		port := freePort()
		s.Addr = net.JoinHostPort(host, port)
		s.URL = "redis://" + s.Addr
		lines := append([]string{"bind " + host, "logfile log"}, settings(port)...)
		if err = os.WriteFile(filepath.Join(s.dir, "redis.conf"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			break
		}
		if err = s.launch(); err == nil {
			return s
		}
	}
	tb.Fatal(err)
	return nil
}

// freePort stays below the ports that the system hands out by itself, so that
// a server finds its own still free when it restarts.
func freePort() string {
	for {
		port := strconv.Itoa(12_000 + rand.IntN(18_000))
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
}

func program(tb testing.TB) string {
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	tb.Fatal("these tests need redis-server or valkey-server on PATH; install one with `sudo apt-get install redis-server` or `brew install valkey`")
	return ""
}

func (s *Server) launch() error {
	logFile := filepath.Join(s.dir, "log")
	_ = os.Remove(logFile)
	cmd, ready := exec.Command(program(s.tb), filepath.Join(s.dir, "redis.conf")), "eady to accept connections"
	if s.sentinel {
		cmd.Args, ready = append(cmd.Args, "--sentinel"), "+monitor"
	}
	var output bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, &output, &output, endWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process, s.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	for limit := time.After(patience); ; {
		log, _ := os.ReadFile(logFile)
		if bytes.Contains(log, []byte(ready)) {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("redis-server stopped:\n%s%s", &output, log)
		case <-limit:
			s.Kill()
			return fmt.Errorf("redis-server did not get ready:\n%s", log)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.exited
		s.process = nil
	}
}

// Restart kills the server if it runs, and starts it on the same files and port.
func (s *Server) Restart() {
	s.tb.Helper()
	s.Kill()
	if err := s.launch(); err != nil {
		s.tb.Fatal(err)
	}
}

// Do runs one command, and returns the reply as text.
func (s *Server) Do(args ...any) string {
	s.tb.Helper()
	reply, err := s.try(args...)
	if err != nil {
		s.tb.Fatalf("%v: %v", args, err)
	}
	return reply
}

func (s *Server) try(args ...any) (string, error) {
	client := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: 2, DisableIdentity: true, ReadTimeout: patience})
	defer client.Close()
	reply, err := client.Do(context.Background(), args...).Result()
	return fmt.Sprint(reply), err
}

// Info returns one field of the INFO command, or "".
func (s *Server) Info(field string) string {
	info, _ := s.try("INFO", "all")
	_, rest, _ := strings.Cut(info, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

func (s *Server) port() string { return strings.TrimPrefix(s.Addr, host+":") }

func await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			tb.Fatal("gave up waiting for " + what)
		}
	}
}

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// process is a server that the benchmark started.
type process struct {
	cmd *exec.Cmd
	log bytes.Buffer
	// signal ends it, and dir, if set, is then removed.
	signal os.Signal
	dir    string
}

func launch(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, signal: os.Kill}
	cmd.Stdout, cmd.Stderr = &p.log, &p.log
	return p, cmd.Start()
}

func (p *process) kill() {
	if p != nil && p.cmd.Process != nil {
		_ = p.cmd.Process.Signal(p.signal)
		_ = p.cmd.Wait()
		_ = os.RemoveAll(p.dir)
	}
}

func (p *process) status() string {
	// A process that has died reads as zero, and its requests fail the run.
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	return string(text)
}

// cpu returns the user and system time of the process and its children, running or ended.
func (p *process) cpu() (total time.Duration) {
	if p == nil {
		return 0
	}
	const tick = 10 * time.Millisecond
	own := strconv.Itoa(p.cmd.Process.Pid)
	all, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range all {
		text, _ := os.ReadFile(path)
		pid, _, _ := strings.Cut(string(text), " ")
		fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
		if len(fields) < 15 || pid != own && fields[1] != own {
			continue
		}
		for _, field := range fields[11:15] {
			ticks, _ := strconv.Atoi(field)
			total += time.Duration(ticks) * tick
		}
	}
	return total
}

// number returns the integer that follows a label in text.
func number(text, label string) int {
	_, rest, _ := strings.Cut(text, label)
	var n int
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// resident, private and peak are memory in MiB. private leaves out the pages of program files.
func (p *process) resident() int { return number(p.status(), "VmRSS:") >> 10 }
func (p *process) private() int  { return number(p.status(), "RssAnon:") >> 10 }
func (p *process) peak() int     { return number(p.status(), "VmHWM:") >> 10 }

func (p *process) openFiles() int {
	entries, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.cmd.Process.Pid))
	return len(entries)
}

func freePort() (string, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	return port, socket.Close()
}

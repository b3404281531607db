package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"time"
)

func TestAPeerThatNeverReadsIsSentLittle(t *testing.T) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	peer, err := net.Dial("tcp", socket.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer peer.Close()
	conn, err := smallBuffers{socket}.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := errors.Join(peer.(*net.TCPConn).SetReadBuffer(sendBuffer), conn.SetWriteDeadline(time.Now().Add(200*time.Millisecond))); err != nil {
		t.Fatal(err)
	}
	if sent, err := conn.Write(make([]byte, 16<<20)); sent > 8*sendBuffer || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("%d bytes were taken (%v)", sent, err)
	}
}

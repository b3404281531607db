package backend

import (
	"sync/atomic"
	"time"
)

// Clock follows a server's clock by this process's monotonic one, so the node's
// own wall clock plays no part. It is never ahead of the server's, and behind it
// by about one round trip.
type Clock struct{ last atomic.Pointer[reading] }

type reading struct{ theirs, ours time.Time }

// Set takes in a time that the server has just reported, in Unix microseconds.
func (c *Clock) Set(micros int64) { c.last.Store(&reading{time.UnixMicro(micros), time.Now()}) }

// Now returns the server's time. Set must have been called.
func (c *Clock) Now() time.Time {
	last := c.last.Load()
	return last.theirs.Add(time.Since(last.ours))
}

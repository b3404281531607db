package client

import (
	"sync/atomic"
	"time"
)

// Hurry makes every pause of c end at once, and moves its clock on instead. It
// returns how far that clock is ahead, which a test may also change.
func Hurry(c *Client) *atomic.Int64 {
	ahead := new(atomic.Int64)
	c.now = func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }
	c.after = func(d time.Duration) <-chan time.Time {
		ahead.Add(int64(d))
		return time.After(time.Millisecond)
	}
	return ahead
}

package store

import (
	"context"
	"time"
)

// Job is work owed by a change. It holds ids only. Its fields together are its
// identity: scheduling an equal job twice makes one.
type Job struct {
	Shard Shard
	Queue string
	// Due is when the job may first run, in Unix milliseconds.
	Due int64
	// Subject is the id of the approval or user that the job concerns.
	Subject string
	Detail  string
}

// Jobs hands out leases. A job stays until a change finishes it, so it runs at
// least once.
type Jobs interface {
	// Claim leases jobs that are due and not leased, from any shard, at most
	// want[queue] from each queue.
	Claim(ctx context.Context, want map[string]int, lease time.Duration) ([]Job, error)
	// Extend renews leases from now. It does not bring back a finished job.
	Extend(ctx context.Context, jobs []Job, lease time.Duration) error
}

package service

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval"
	"github.com/argseal/argseal/store"
)

// VoidIfUsable ends a stored approval that could still give a token or whose
// token could still be used. It is for a store that may lack later writes, and
// so cannot tell what became of the approval. It reports whether it ended it.
func (s *Service) VoidIfUsable(ctx context.Context, stored store.Record, now time.Time, actor, reason string) (ended bool, err error) {
	a, err := s.cache.scanned(stored)
	// A token of plain CIBA is not open, but may have been revoked since.
	if err != nil || !a.Open() && (a.State != approval.Issued || a.Token.Expires.Before(now)) {
		return false, err
	}
	return s.Void(ctx, stored.User, a.ID, actor, reason)
}

package audit

import (
	"context"
	"time"

	"github.com/argseal/argseal/internal/approval/service"
	"github.com/argseal/argseal/store"
)

// mark is a note that holds a position in the log.
type mark = service.Note[int64]

func (l *Log) setMark(ctx context.Context, name mark, position int64) error {
	return l.parts.Service.Change(ctx, store.Tenant, func(c *service.Change) error {
		name.Put(c, &position, time.Time{})
		return nil
	})
}

package devices

import (
	"context"
	"strings"

	"github.com/argseal/argseal/internal/approval/event"
	"github.com/argseal/argseal/internal/records"
	"github.com/argseal/argseal/internal/user/person"
)

// SetChannels records the channels that the user prefers; none means no preference.
func (r *Registry) SetChannels(ctx context.Context, s *Session, channels []string) error {
	return r.edit(ctx, s.User.ID, func(c *records.Change, profile *person.Profile) error {
		profile.Channels = channels
		reason := "preferred channels: [" + strings.Join(channels, ", ") + "]"
		r.record(c, ProfileChanged, event.Body{Actor: "user", Reason: reason, Device: event.DeviceOf(s.Device)})
		return nil
	})
}

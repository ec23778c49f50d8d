package bus

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"plumbline/pkg/record"
)

// Shadow is what a shadow pipeline asks of the sinks, which copy live results to it. The broker keeps
// it beside the shadow's topic, so no live service has to be told of a shadow.
type Shadow struct {
	// Name is that of its pipeline.
	Name string `json:"name"`
	// Rate is the share of the live results that it takes.
	Rate float64 `json:"rate"`
	// Backlog is how many copies may wait before the oldest are shed.
	Backlog int64 `json:"backlog"`
	// Seen is when a process last said that it runs the shadow. It is zero if the broker has forgotten.
	Seen time.Time `json:"seen"`
	// Removed is when someone asked for its removal, or zero.
	Removed time.Time `json:"removed,omitzero"`
}

// ShadowAbsence is how long a shadow is fed after its last process was seen.
const ShadowAbsence = 15 * time.Minute

// Fed reports whether the shadow gets copies at that time.
func (s Shadow) Fed(now time.Time) bool { return s.Removed.IsZero() && now.Sub(s.Seen) < ShadowAbsence }

// ShadowKeeper keeps the list of shadows, and bounds their topics.
type ShadowKeeper interface {
	// PutShadow adds or replaces a shadow. It creates Topics.Copies with GroupShadow unless they exist.
	PutShadow(ctx context.Context, shadow Shadow) error
	// Shadows lists them by name. On Kafka, one that another process has just added can take a few seconds to appear.
	Shadows(ctx context.Context) ([]Shadow, error)
	// Shed deletes some of the shadow's oldest copies if more than keep are unfinished, or if they fill half
	// of the topic's room, and returns how many. It needs no member of the group, and no member can hold it up.
	// It first gives their skips to count, and deletes nothing if that fails. A copy that a member already
	// has may still get its result.
	Shed(ctx context.Context, name string, keep int64, count func([]record.Skip) error) (int, error)
	// RemoveShadow deletes the shadow with its topic and group. It may be repeated.
	RemoveShadow(ctx context.Context, name string) error
}

// LiveResult returns the skip that would stand for a copy of the delivery, but for the shadow's name. It is
// false for anything but a live result, and decodes no more than it must.
func (d Delivery) LiveResult() (skip record.Skip, ok bool) {
	gjson.ParseBytes(d.Data).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			skip.ID = strings.Clone(value.Str)
		case "tenant":
			skip.Tenant = strings.Clone(value.Str)
		case "app":
			skip.App = strings.Clone(value.Str)
		case "time":
			skip.Time = value.Time()
		case "role": // It follows the others.
			ok = value.Str == string(record.RoleLive)
			return false
		}
		return true
	})
	skip.Role, skip.Reason = record.RoleShadow, record.Shed
	return skip, ok && skip.ID != ""
}

// Copy is the message that hands a shadow the delivery of a live result. Its key is the skip that
// stands for it if it is shed, so that shedding reads no text.
func (t Topics) Copy(skip record.Skip, result Delivery) (Message, error) {
	key, err := json.Marshal(skip)
	return Message{Topic: t.Copies(skip.Pipeline), Key: string(key), Data: result.Data}, err
}

// Shed returns the skip of a copy. It is false for a message that Topics.Copy did not make.
func (d Delivery) Shed() (record.Skip, bool) {
	skip, err := Delivery{Data: []byte(d.Key)}.Skip()
	return skip, err == nil && skip.Role == record.RoleShadow
}

package cli

import (
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"plumbline/services/internal/urlfilter"
)

// timeRange is the value of --from and --to. A zero end is open.
type timeRange struct{ from, to moment }

func (r *timeRange) addFlags(flags *pflag.FlagSet) {
	flags.Var(&r.from, "from", "the earliest time: a date, RFC 3339, or an age such as 24h or 7d; UTC unless it has a zone")
	flags.Var(&r.to, "to", "the first time that is left out, in the same forms; a date means its first moment")
}

func (r *timeRange) check() error {
	if !r.to.IsZero() && !r.from.Before(r.to.Time) {
		return fmt.Errorf("--from %s is not before --to %s, which is the first time that is left out", &r.from, &r.to)
	}
	return nil
}

// phrase follows a noun, with its own space. It is empty if both ends are open.
func (r *timeRange) phrase() string {
	switch {
	case r.from.IsZero() && r.to.IsZero():
		return ""
	case r.to.IsZero():
		return fmt.Sprintf(" since %s", &r.from)
	case r.from.IsZero():
		return fmt.Sprintf(" before %s", &r.to)
	default:
		return fmt.Sprintf(" from %s to %s", &r.from, &r.to)
	}
}

// moment is a time as people type it.
type moment struct{ time.Time }

func (m *moment) Type() string { return "time" }

func (m *moment) String() string {
	if m.IsZero() {
		return ""
	}
	return m.Format(time.RFC3339)
}

func (m *moment) Set(text string) (err error) {
	m.Time, err = urlfilter.ParseTime(text, time.Now().UTC())
	return err
}

// tenantChoice is the value of --tenant. Its name is nil unless the flag is given.
type tenantChoice struct{ name *string }

func (t *tenantChoice) addFlag(flags *pflag.FlagSet) {
	flags.Func("tenant", "only those of the tenant with this `NAME`; '' for those that have none", func(name string) error {
		t.name = &name
		return nil
	})
}

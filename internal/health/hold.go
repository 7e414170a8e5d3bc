package health

import (
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A hold is a wait that a target has asked for. It keeps hedges away; other attempts are the pacer's matter.
type hold struct{ began, until time.Time }

// endAfter returns the end of the hold if that is after now, or else the zero time.
func (h *hold) endAfter(now time.Time) time.Time {
	if h.until.After(now) {
		return h.until
	}
	return time.Time{}
}

func (h *hold) active(now time.Time) bool { return h.until.After(now) }

// answered ends the hold, if the attempt that began at started was answered in spite of it.
func (h *hold) answered(started time.Time) {
	if started.After(h.began) {
		*h = hold{}
	}
}

// Hold records a wait hint that came with verdict. That of a denial is for the claim's scope alone.
func (c *Claim) Hold(verdict Verdict, wait time.Duration) {
	if c.table == nil {
		return
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	h, now := &c.record.hold, clock.Now()
	if verdict == Denied {
		h = &c.table.tenantOf(c.key).hold
	}
	*h = hold{began: now, until: later(h.until, now.Add(wait))}
}

package world

import (
	"fmt"
	"strings"
)

// String describes the world in a few lines.
func (w *World) String() string {
	text := fmt.Sprintf("world %d, %v long\n  quota:    %s\n  faults:   %s\n  callers:  %s\n  pacer:    %s\n  fallback: %s",
		w.Seed, w.Length, w.Quota.describe(), w.Faults.describe(), w.describeCallers(), w.Limits.describe(), w.Fallback)
	if w.Brownout != nil {
		text += "\n  brownout: " + w.Brownout.String()
	}
	return text
}

// clauses gathers the parts of a description.
type clauses []string

func (c *clauses) add(applies bool, format string, args ...any) {
	if applies {
		*c = append(*c, fmt.Sprintf(format, args...))
	}
}

func (c clauses) String() string {
	if len(c) == 0 {
		return "none"
	}
	return strings.Join(c, "; ")
}

func (q *Quota) describe() (c clauses) {
	limited := q.Unit != Unlimited
	c.add(!limited, "none")
	c.add(limited, "%.1f calls a second, counted in %s", q.Rate, q.Unit)
	c.add(limited && q.Window, "fixed windows of %v", q.Depth)
	c.add(limited && !q.Window, "a bucket of %v", q.Depth)
	c.add(q.Strangers > 0, "strangers ask for %.0f%%", 100*q.Strangers)
	c.add(q.Dip > 0, "it dips to %.0f%%", 100*q.Dip)
	c.add(true, "%s headers; %s hints", q.Headers, q.Hints)
	return c
}

func (f *Faults) describe() (c clauses) {
	c.add(f.Stray429 > 0, "%.0f%% stray 429s", 100*f.Stray429)
	c.add(f.Stray5xx > 0, "%.0f%% stray 5xx", 100*f.Stray5xx)
	c.add(f.Outage.Length > 0, "%d for %v from %v", f.OutageStatus, f.Outage.Length, f.Outage.Start)
	c.add(f.Hang.Length > 0, "a hang for %v from %v", f.Hang.Length, f.Hang.Start)
	c.add(f.Alarm != "", "%s at %v", f.Alarm, f.AlarmAt)
	c.add(f.Culprit != "", "%.0f%% of calls are of %s", 100*f.CulpritShare, f.Culprit)
	return c
}

func (w *World) describeCallers() (c clauses) {
	callers := &w.Callers
	c.add(callers.Workers == 0, "%.1f calls a second", w.demand())
	c.add(callers.Workers > 0, "%d workers on a list", callers.Workers)
	c.add(w.Quota.Unit != Unlimited, "%.1f times the quota", callers.Load)
	c.add(callers.Processes > 1, "%d processes", callers.Processes)
	c.add(callers.Leaving != Never, "they leave %s after %v", callers.Leaving, callers.Patience)
	c.add(callers.Timeout > 0, "a timeout of %v", callers.Timeout)
	c.add(true, "answers take %v, spread %.1f", callers.Answer, callers.Spread)
	c.add(callers.Huge > 0, "%.1f%% huge prompts", 100*callers.Huge)
	return c
}

func (l Limits) describe() (c clauses) {
	c.add(!l.Given, "it learns the limit")
	c.add(l.Given, "it is given the limit")
	c.add(l.Burst, "and its burst")
	c.add(l.Shared, "all processes share it")
	return c
}

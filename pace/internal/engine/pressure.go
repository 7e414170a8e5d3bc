package engine

import "time"

const (
	// pressureLife is how long one lost call is remembered.
	pressureLife = 2 * time.Minute
	// leastHarmfulWait is the least wait for which a caller's leaving is blamed on the pacer.
	leastHarmfulWait = 500 * time.Millisecond
)

// A pressure says whether waiting has lately cost calls, or is about to.
type pressure struct {
	until time.Time
	// patience is the longest wait after which a caller has given up.
	patience time.Duration
}

func (p *pressure) on(now time.Time) bool { return now.Before(p.until) }

// note records a caller who gave up, or will, after patience. It reports whether that begins the pressure.
func (p *pressure) note(now time.Time, patience time.Duration) (began bool) {
	began = !p.on(now)
	if began {
		p.patience = 0
	}
	p.until, p.patience = now.Add(pressureLife), max(p.patience, patience)
	return began
}

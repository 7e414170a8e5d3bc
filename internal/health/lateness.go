package health

import (
	"math/bits"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/latency"
)

const (
	// Prompts are timed in classes: under 1,024 tokens, and then each sizeStep times the last.
	sizeClasses, sizeStep = 6, 4
	// A late stream weighs as much as lateWeight timely ones, so a target is found slow when more
	// than a fifth are late for a while.
	lateWeight, slowMargin = 4, 24
	// beatenLife is how long a lost race shows that there is somewhere better to go.
	beatenLife = time.Minute
	// A target that has been skipped for settledAfter may have a new usual time. Its probes then get
	// settledFactor times as long, and what one finds replaces the old record.
	settledAfter, settledFactor = 5 * time.Minute, 5
)

func sizeClassOf(tokens int) int {
	return min((bits.Len(uint(max(tokens, 0))/1024)+1)/2, sizeClasses-1)
}

// A punctuality is how soon a target's streams show their first sign of work.
type punctuality struct {
	bySize [sizeClasses]latency.Tail
	// excess is the weight of recent late streams less the timely ones, never below 0.
	excess int
	// beaten is when a late one last lost a race.
	beaten time.Time
}

// lateAfter returns the wait after which a stream of that class is late, or 0 if that is unknown.
// For a new class it errs long: a larger prompt's time, or a smaller one's in proportion.
func (p *punctuality) lateAfter(class int) time.Duration {
	for larger := class; larger < sizeClasses; larger++ {
		if late := p.bySize[larger].Late(); late > 0 {
			return late
		}
	}
	factor := time.Duration(1)
	for smaller := class - 1; smaller >= 0; smaller-- {
		factor *= sizeStep
		if late := p.bySize[smaller].Late(); late > 0 {
			return time.Duration(int64(late) * int64(factor))
		}
	}
	return 0
}

func (r *record) lateAfter(now time.Time, streamed bool, class int) time.Duration {
	late := r.whole.Late()
	if streamed {
		late = r.punctuality.lateAfter(class)
	}
	if r.hasSettled(now) {
		return late * settledFactor
	}
	return late
}

func (r *record) hasSettled(now time.Time) bool { return r.open && now.Sub(r.since) >= settledAfter }

// began notes a stream's first sign of work, which is its content or hidden reasoning.
func (c *Claim) began(now time.Time) {
	if !c.streamed || c.working {
		return
	}
	p, took := &c.record.punctuality, now.Sub(c.started)
	switch late := p.lateAfter(c.class); {
	case late == 0 || took <= late:
		p.excess = max(0, p.excess-1)
	case c.record.hasSettled(now):
		*p = punctuality{}
	}
	p.bySize[c.class].Add(took)
}

// Late records that the stream has outlasted [Standing.LateAfter]. It counts once.
func (c *Claim) Late() {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	c.weighLate(clock.Now())
}

// weighLate skips a target only if it is both late and beaten: where all are slow, there is nowhere better to go.
func (c *Claim) weighLate(now time.Time) {
	r, p := c.record, &c.record.punctuality
	if c.era != r.era || r.open {
		return
	}
	if !c.late {
		c.late, p.excess = true, min(p.excess+lateWeight, 2*slowMargin)
	}
	if p.excess >= slowMargin && now.Sub(p.beaten) < beatenLife {
		r.trip(now, Slow)
	}
}

// outrun weighs an attempt that lost to a later one.
func (c *Claim) outrun(now time.Time) {
	switch late := c.record.lateAfter(now, c.streamed, c.class); {
	case now.Sub(c.started) < late:
		c.returnProbes(now) // it might yet have been on time
	case late > 0 && c.streamed && !c.working:
		c.record.punctuality.beaten = now
		c.weighLate(now)
	}
}

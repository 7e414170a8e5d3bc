package health

import (
	"math/bits"
	"time"

	"github.com/skyl-go/skyl/internal/latency"
)

const (
	// Prompts are timed in classes: under 1,024 tokens, and then each sizeStep times the last.
	sizeClasses, sizeStep = 6, 4
	// A late stream weighs as much as lateWeight timely ones, so a target is found slow when more
	// than a fifth are late for a while.
	lateWeight, slowMargin = 4, 24
)

func sizeClassOf(tokens int) int {
	return min((bits.Len(uint(max(tokens, 0))/1024)+1)/2, sizeClasses-1)
}

// A punctuality is how soon a target's streams show their first sign of work.
type punctuality struct {
	bySize [sizeClasses]latency.Tail
	// excess is the weight of recent late streams less the timely ones, never below 0.
	excess int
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

// began records the time that a stream took to its first sign of work.
func (p *punctuality) began(class int, took time.Duration) {
	if !p.weighLate(class, took) {
		p.excess = max(0, p.excess-1)
	}
	p.bySize[class].Add(took)
}

// weighLate counts a stream that has waited, if that is late, and reports whether it is.
func (p *punctuality) weighLate(class int, waited time.Duration) bool {
	late := p.lateAfter(class)
	if late == 0 || waited <= late {
		return false
	}
	p.excess = min(p.excess+lateWeight, 2*slowMargin)
	return true
}

func (r *record) lateAfter(streamed bool, class int) time.Duration {
	if streamed {
		return r.punctuality.lateAfter(class)
	}
	return r.whole.Late()
}

// began notes a stream's first sign of work, which is its content or hidden reasoning.
func (c *Claim) began(now time.Time) {
	if c.streamed && !c.working {
		c.record.punctuality.began(c.class, now.Sub(c.started))
	}
}

// outrun weighs an attempt that lost to a later one. Only a target that is both late and beaten is
// skipped: where all are slow, there is nowhere better to go.
func (c *Claim) outrun(now time.Time) {
	r, waited := c.record, now.Sub(c.started)
	if waited < r.lateAfter(c.streamed, c.class) {
		c.returnProbes(now) // it might yet have been on time
		return
	}
	if !c.streamed || c.working || c.era != r.era {
		return
	}
	if r.punctuality.weighLate(c.class, waited) && r.punctuality.excess >= slowMargin {
		r.trip(now, Slow)
	}
}

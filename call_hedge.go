package skyl

import (
	"context"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A hedgeState says how far a call is with its one hedge.
type hedgeState int

const (
	hedgeUnpaid hedgeState = iota
	hedgePaid
	hedgeSent
	hedgeFailed // at a target of its own, so it fails over like any attempt
)

// payForHedge reports whether the call may send its hedge.
func (c *call) payForHedge() bool {
	if c.hedge == hedgeUnpaid && c.hedges.spend() {
		c.hedge = hedgePaid
	}
	return c.hedge != hedgeUnpaid
}

func (c *call) refundUnsentHedge() {
	if c.hedge == hedgePaid {
		c.hedge = hedgeUnpaid
		c.hedges.refund()
	}
}

// reportLateness tells of the call's late streams now. One that gets no hedge may never end.
func (c *call) reportLateness() {
	if c.hedges == nil || c.info.Operation != OpStream || !c.sky.busy() {
		return
	}
	for _, f := range c.sky.flights {
		late := c.health.Standing(c.subject(f.route)).LateAfter
		if late > 0 && clock.Since(f.started) >= late && !f.working.Load() {
			f.claim.Late()
		}
	}
}

// admitAtOnce asks the pacer for a hedge's turn. One that cannot be asked not to wait is given a moment.
func (f *flight) admitAtOnce(ctx context.Context, admission Admission) bool {
	admission.Hedge, admission.HasFallback, admission.MaxWait = true, true, time.Nanosecond
	admit := f.target.Pacer.Admit
	if pacer, ok := f.target.Pacer.(interface {
		TryAdmit(context.Context, Admission) (func(Outcome), error)
	}); ok {
		admit = pacer.TryAdmit
	} else {
		var stop func()
		ctx, stop = withMaxWait(ctx, admission.MaxWait)
		defer stop()
	}
	settle, err := admit(ctx, admission)
	if f.route.refusedHedge = err != nil; err != nil {
		return false
	}
	f.settle, f.started = settle, clock.Now()
	return true
}

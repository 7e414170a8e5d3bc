package skyl

import "time"

// hedgeRecheck is how often a call that hedges looks at its targets, while its attempt is young.
const hedgeRecheck = 250 * time.Millisecond

// A hedging is what a call's schedule needs to know of its hedge. The zero value is no hedging.
type hedging struct {
	on bool
	// allowed says that the call has not had its hedge, and has not just found the budget spent.
	allowed  bool
	streamed bool
	// delay replaces the learned one, unless it is 0.
	delay time.Duration
}

// hedgeOrWait returns the hedge if one is due, or else a wait of at most patience.
func (s *situation) hedgeOrWait(patience time.Duration) step {
	wait := step{action: keepWaiting, wait: patience}
	newest := s.newestFlight()
	if !s.hedging.on || newest == none {
		return wait
	}
	waited := s.now.Sub(s.prospects[newest].flying.started)
	wait.wait = min(patience, max(hedgeRecheck, waited/8))
	target := s.hedgeTarget(newest)
	if !s.hedging.allowed || target == none {
		return wait
	}
	if due := s.hedgeDelay(newest) - waited; due > 0 {
		wait.wait = min(wait.wait, due)
		return wait
	}
	return step{action: send, target: target, hedge: true}
}

// newestFlight returns the target of the latest attempt in flight, or none if any attempt shows work.
func (s *situation) newestFlight() int {
	newest := none
	for i := range s.prospects {
		switch f := s.prospects[i].flying; {
		case f == nil:
		case f.working:
			return none
		case newest == none || f.started.After(s.prospects[newest].flying.started):
			newest = i
		}
	}
	return newest
}

// hedgeDelay returns how long an attempt at target i may take before it is hedged.
func (s *situation) hedgeDelay(i int) time.Duration {
	p := &s.prospects[i]
	latest := max(s.workWait(i), p.Latency.Usual()) // that still leaves time for another answer
	switch {
	case s.hedging.delay > 0:
		return s.hedging.delay
	case s.hedging.streamed && p.LateAfter > 0:
		return min(p.LateAfter, latest)
	case latest == unlimited:
		return s.hangWait(i)
	}
	return latest // nothing tells a long answer from a stuck one
}

// hedgeTarget returns the first other target that can take a hedge, or else target i itself.
func (s *situation) hedgeTarget(i int) int {
	willing := func(p *prospect) bool {
		return !p.Skipped && !p.Strained && !p.refusedHedge && !s.now.Before(p.notBefore)
	}
	for j := range s.prospects {
		if p := &s.prospects[j]; s.ready(p) && willing(p) {
			return j
		}
	}
	if willing(&s.prospects[i]) {
		return i
	}
	return none
}

// moveWait returns how long a call that hedges stays with its attempt at target i alone, if that
// is a skipped target and there is a better. The other's answer should come when this one would be late.
func (s *situation) moveWait(i int) time.Duration {
	p := &s.prospects[i]
	if !s.hedging.on || !p.Skipped || !s.hedging.streamed && !p.flying.probe {
		return unlimited
	}
	next := s.firstReady(i)
	if next == none || s.prospects[next].Skipped || s.prospects[next].Silent {
		return unlimited
	}
	other, late := &s.prospects[next], p.LateAfter
	if late == 0 { // it may be slower than the other on its best day
		late = max(2*other.Latency.Late(), leastLateness)
	}
	return max(0, late-other.Latency.Usual())
}

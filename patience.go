package skyl

import "time"

const (
	// A fallback is late no sooner than the first of these, and with no answers on record the second.
	leastLateness, leastUnknownLateness = time.Second, 5 * time.Second
	// leastHangWait is how long a caller who has shown no limit waits on a target that hangs.
	leastHangWait = 30 * time.Second
	// recheck is how often a waiting call looks at its target's health, while its attempt is young.
	recheck = time.Second
)

// patienceFor returns how much longer the call waits on its attempt at target i before it looks
// again. With 0 it goes on to its other targets. The attempt is not given up, and may still win.
func (s *situation) patienceFor(i int) time.Duration {
	p := &s.prospects[i]
	waited := s.now.Sub(p.flying.started)
	nextLook := max(recheck, waited/32)
	// A skipped primary is worth going back to only from a fallback that is in doubt itself.
	inDoubt := p.Silent || !p.Latency.Known()
	primary := s.nextPrimary(i)
	mayGoBack := !p.primary && primary != nil && (primary.preferred() || inDoubt)
	switch {
	case mayGoBack && p.flying.working:
		return min(s.workWait(i)-waited, nextLook)
	case p.flying.working:
		return unlimited
	case mayGoBack:
		return min(min(s.fallbackLateness(p, primary), s.moveWait(i))-waited, recheck)
	case !p.Hanging && !s.isUnheardOf(i):
		return min(s.moveWait(i)-waited, nextLook)
	case p.flying.lastResort:
		return 0
	}
	return min(min(s.hangWait(i), s.moveWait(i))-waited, nextLook)
}

// isUnheardOf reports whether target i has never answered, while another of its pool has. With
// nothing to measure its silence by, it would not be found hanging before its timeout.
func (s *situation) isUnheardOf(i int) bool {
	return s.prospects[i].primary && !s.prospects[i].Latency.Known() && s.poolLateness() > 0
}

// poolLateness is a time that few answers take at any deployment of the pool, or 0 if none has answered.
func (s *situation) poolLateness() (late time.Duration) {
	for i := range s.prospects {
		if p := &s.prospects[i]; p.primary {
			late = max(late, p.Latency.Late())
		}
	}
	return late
}

// fallbackLateness is how long an attempt at fallback may keep the call from retrying the primary.
func (s *situation) fallbackLateness(fallback, primary *prospect) time.Duration {
	if fallback.Silent || fallback.flying.lastResort {
		return 0
	}
	late := max(fallback.Latency.Late(), leastLateness)
	if !fallback.Latency.Known() {
		late = max(primary.Latency.Late(), leastUnknownLateness)
	}
	spare := s.timeFrom(fallback.flying.started) - primary.Latency.Slow()
	return min(late, spare/3)
}

// workWait is how long the call waits on an attempt that may well be at work. Reasoning may take
// minutes, so it is left only when the caller's time is running out.
func (s *situation) workWait(i int) time.Duration {
	limit := s.timeFrom(s.prospects[i].flying.started)
	if limit == unlimited {
		return unlimited
	}
	return max(limit/2, s.hangWait(i))
}

// hangWait is how long the call waits on a target that seems to hang. Its answer may only be long, and
// a second one would be billed too, so the call leaves just enough time for another target to answer.
func (s *situation) hangWait(i int) time.Duration {
	p := &s.prospects[i]
	limit := s.timeFrom(p.flying.started)
	if limit == unlimited {
		late := p.Latency.Late()
		if s.isUnheardOf(i) {
			late = s.poolLateness()
		}
		return max(leastHangWait, 8*late)
	}
	needed := limit / 2
	for j := range s.prospects {
		if other := &s.prospects[j]; j != i && s.available(other) && other.Latency.Known() {
			needed = max(2*other.Latency.Late(), limit/4)
			break
		}
	}
	return limit - needed
}

// timeFrom returns how long the caller is likely to wait from the moment given: to its deadline, or
// else as long as the callers who lately gave up.
func (s *situation) timeFrom(moment time.Time) time.Duration {
	since := s.now.Sub(moment)
	if s.left != unlimited {
		return s.left + since
	}
	limit := unlimited
	for i := range s.prospects {
		if patience := s.prospects[i].Patience; patience > 0 {
			limit = min(limit, patience-s.spent+since)
		}
	}
	return limit
}

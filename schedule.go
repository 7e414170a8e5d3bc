package skyl

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/skyl-go/skyl/internal/health"
)

// A call goes through its targets in rounds. In a round it asks each at most once, in order and with
// no wait. Between rounds it backs off. Each target has its own retries, so that however a fallback
// fails, the primary is tried as often as it would be alone.

// A history is what one call's results say of one target.
type history struct {
	failures int
	// round is the last in which the target was asked. Rounds count from 1.
	round int
	// closed says that asking again could not help.
	closed bool
	// notBefore is the end of the provider's wait hint. With no hint, backoff is the wait that was drawn.
	notBefore time.Time
	backoff   time.Duration
	// deferred says that the pacer turned the call away, which it expected to admit at turnAt.
	deferred bool
	turnAt   time.Time
	// queued says that it did so although the call was ready to wait for a while.
	queued bool
	// full says that it did so only because the rest of the pool might have been quicker.
	full bool
	// refusedHedge says that the pacer had no room for the call's hedge.
	refusedHedge bool
	// flying is how the attempt in flight is going, if there is one.
	flying *progress
}

// A progress describes an attempt in flight.
type progress struct {
	started    time.Time
	probe      bool
	lastResort bool
	working    bool
}

// A prospect is one target as a call sees it.
type prospect struct {
	history
	health.Standing
	// primary is also true of its replicas.
	primary, replica bool
}

// A situation is all that decides a call's next step.
type situation struct {
	prospects []prospect // in the order of preference
	round     int
	roundAt   time.Time // when round begins
	now       time.Time
	// spent is the time since the call began, and left that until its deadline.
	spent, left time.Duration
	maxWait     time.Duration
	maxRetries  int
	// noRetries, if set, is why no further round may begin.
	noRetries error
	hedging   hedging
}

// An action is what a call does next.
type action int

const (
	giveUp      action = iota
	send               // to the target, now
	backOff            // and begin a new round, most likely at the target
	keepWaiting        // for the round to begin, or for an attempt in flight
)

// A step is an action with its details.
type step struct {
	action action
	target int
	// wait is the time until the next decision, unless an attempt lands sooner.
	wait time.Duration
	// probe says that the attempt is the one that a skipped target is due.
	probe bool
	// hedge says that it runs beside a late one, and brief that it is not to queue while the pool may have room.
	hedge, brief bool
	// hasFallback, maxQueue and rivalQueue tell the pacer what else the call could do.
	hasFallback          bool
	maxQueue, rivalQueue time.Duration
	// reason says why the call gives up although it has retries left.
	reason error
}

// schedule returns a call's next step. It is a pure function.
func schedule(s *situation) step {
	flying := false
	for i := range s.prospects {
		if s.prospects[i].flying == nil {
			continue
		}
		flying = true
		if wait := s.patienceFor(i); wait > 0 {
			return s.hedgeOrWait(wait)
		}
	}
	if s.now.Before(s.roundAt) {
		return step{action: keepWaiting, wait: s.roundAt.Sub(s.now)}
	}
	first := s.firstReady(none)
	if first == none || !s.prospects[first].primary || !s.prospects[first].preferred() {
		if next, ok := s.queueInPool(); ok {
			return next
		}
	}
	if first != none {
		return s.sendTo(first)
	}
	next := s.nextRound()
	if next.action == giveUp && flying {
		return s.hedgeOrWait(unlimited)
	}
	return next
}

// none is no target's index.
const none = -1

// alive reports whether the call may yet ask p, health aside.
func (s *situation) alive(p *prospect) bool { return !p.closed && p.failures <= s.maxRetries }

func (s *situation) primaryIsAlive() bool {
	for i := range s.prospects {
		if p := &s.prospects[i]; p.primary && s.alive(p) {
			return true
		}
	}
	return false
}

// available reports whether the call may ask p, in this round or a later one.
func (s *situation) available(p *prospect) bool {
	if !s.alive(p) || p.flying != nil {
		return false
	}
	// Skipping only puts the primary last: a call without fallbacks would have tried it.
	// A replica is put last too, unless it hangs.
	if p.preferred() || p.primary && (!p.replica || !p.Hanging) {
		return true
	}
	for i := range s.prospects {
		if other := &s.prospects[i]; s.alive(other) && !other.Skipped {
			return false
		}
	}
	return !p.Stuck
}

func (p *prospect) preferred() bool {
	return !p.Skipped || p.ProbeDue && (p.primary && !p.replica || !p.Stuck)
}

func (s *situation) ready(p *prospect) bool {
	return s.available(p) && p.round < s.round && !s.now.Before(p.notBefore)
}

// firstReady returns the target to ask next in this round, leaving out except.
func (s *situation) firstReady(except int) int {
	lastResort := none
	for i := range s.prospects {
		switch p := &s.prospects[i]; {
		case i == except || !s.ready(p):
		case p.preferred():
			return i
		case lastResort == none:
			lastResort = i
		}
	}
	return lastResort
}

func (s *situation) sendTo(i int) step {
	p := &s.prospects[i]
	next := step{action: send, target: i, probe: p.Skipped && p.preferred(), maxQueue: s.maxQueueAt(i)}
	next.hasFallback = s.hasFallback(i)
	if p.primary && s.hasOtherInPool(i) {
		next.brief, next.hasFallback, next.maxQueue = true, true, min(briefQueue, s.maxWait)
	}
	return next
}

func (s *situation) hasFallback(i int) bool {
	other := s.firstReady(i)
	return other != none && s.prospects[other].preferred()
}

// nextPrimary returns the deployment of the primary's pool that the call would go back to from target
// i, or nil. From a replica that is none at which it would only queue again.
func (s *situation) nextPrimary(i int) (next *prospect) {
	from := &s.prospects[i]
	if from.primary && !from.replica {
		return nil
	}
	for j := range s.prospects {
		p := &s.prospects[j]
		eligible := j != i && p.primary && s.available(p) && (!from.replica || !p.deferred)
		if eligible && (next == nil || s.waitFor(p) < s.waitFor(next)) {
			next = p
		}
	}
	return next
}

// maxQueueAt returns how long the call may wait for target i's pacer. A fallback's or a replica's
// queue must not keep it from the primary's retry.
func (s *situation) maxQueueAt(i int) time.Duration {
	primary := s.nextPrimary(i)
	if primary == nil || s.noRetries != nil {
		return s.maxWait
	}
	due := max(s.waitFor(primary), shortestQueue)
	if !primary.preferred() {
		due = max(due, longestQueue)
	}
	if due >= s.left {
		return s.maxWait
	}
	return min(s.maxWait, due)
}

// A call that could retry its primary queues for a fallback at least the first of these times.
// If the primary is skipped it queues at least the second.
const shortestQueue, longestQueue = 50 * time.Millisecond, 2 * time.Second

// waitFor returns how long it is until p is worth asking again.
func (s *situation) waitFor(p *prospect) time.Duration {
	switch {
	case p.deferred:
		return max(0, p.turnAt.Sub(s.now))
	case !p.notBefore.IsZero():
		return max(0, p.notBefore.Sub(s.now))
	}
	return p.backoff
}

// nextRound plans the retry that is due soonest. Targets that gave no hint wait together, for the
// backoff of the first, so that a round keeps its order.
func (s *situation) nextRound() step {
	retry, queue := step{target: none}, step{target: none}
	var reason error // against the soonest of the retries that must not be made
	var objectedWait time.Duration
	backedOff := false
	for i := range s.prospects {
		p := &s.prospects[i]
		unhinted := !p.deferred && p.notBefore.IsZero()
		if !s.available(p) || unhinted && backedOff {
			continue
		}
		backedOff = backedOff || unhinted
		candidate, best := step{action: backOff, target: i, wait: s.waitFor(p)}, &retry
		if p.deferred {
			best = &queue
		} else if objection := cmp.Or(s.objection(candidate), s.noRetries); objection != nil {
			if reason == nil || candidate.wait < objectedWait {
				reason, objectedWait = objection, candidate.wait
			}
			continue
		}
		if best.target == none || candidate.wait < best.wait {
			*best = candidate
		}
	}
	canRetry := retry.target != none
	// Nothing was sent to a deferred target, so to take a place in its pacer's queue is no retry.
	switch {
	case queue.target == none && !canRetry:
		return step{reason: reason}
	case !canRetry:
		return step{action: send, target: queue.target, maxQueue: s.maxWait}
	case queue.target != none && queue.wait <= retry.wait && !s.prospects[queue.target].queued:
		return step{action: send, target: queue.target, maxQueue: s.maxQueueAt(queue.target)}
	}
	return retry
}

// objection says why the wait for a retry must not be begun, if it must not.
func (s *situation) objection(retry step) error {
	wait := retry.wait.Round(time.Millisecond)
	hinted := !s.prospects[retry.target].notBefore.IsZero()
	switch {
	case retry.wait >= s.left:
		return fmt.Errorf("no time for a retry in %v: %w", wait, context.DeadlineExceeded)
	case retry.wait >= s.maxWait && hinted:
		return fmt.Errorf("a retry in %v is past the longest wait allowed, %v", wait, s.maxWait)
	}
	return nil
}

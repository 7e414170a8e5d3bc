package skyl

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"
)

const second = time.Second

var moment = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// A trait describes one thing about a prospect.
type trait func(*prospect)

func with(traits ...trait) (p prospect) {
	for _, apply := range traits {
		apply(&p)
	}
	return p
}

func failedOnce(p *prospect) { p.failures, p.round, p.backoff = 1, 1, second }
func spent(p *prospect)      { p.failures, p.round = DefaultMaxRetries+1, 1 }
func closed(p *prospect)     { p.failures, p.round, p.closed = 1, 1, true }
func skipped(p *prospect)    { p.Skipped = true }
func probeDue(p *prospect)   { p.Skipped, p.ProbeDue = true, true }
func hanging(p *prospect)    { p.Skipped, p.Silent, p.Hanging = true, true, true }
func stuck(p *prospect)      { hanging(p); p.Stuck = true }
func silent(p *prospect)     { p.Silent = true }
func queued(p *prospect)     { p.queued = true }
func working(p *prospect)    { p.flying.working = true }
func lastResort(p *prospect) { p.flying.lastResort = true }

func backingOff(d time.Duration) trait {
	return func(p *prospect) { p.failures, p.round, p.backoff = 1, 1, d }
}

func hinted(d time.Duration) trait {
	return func(p *prospect) { p.failures, p.round, p.notBefore = 1, 1, moment.Add(d) }
}

func turnIn(d time.Duration) trait {
	return func(p *prospect) { p.round, p.deferred, p.turnAt = 1, true, moment.Add(d) }
}

func flyingFor(d time.Duration) trait {
	return func(p *prospect) { p.round, p.flying = 1, &progress{started: moment.Add(-d)} }
}

// answersIn gives a Slow of 1.5 times d, and a Late of 2.5 times.
func answersIn(d time.Duration) trait { return func(p *prospect) { p.Latency.Add(d) } }

func callersLeaveAfter(d time.Duration) trait { return func(p *prospect) { p.Patience = d } }

func situationOf(prospects ...prospect) *situation {
	prospects[0].primary = true
	return &situation{
		prospects: prospects, round: 1, now: moment, left: unlimited, maxWait: unlimited, maxRetries: DefaultMaxRetries,
	}
}

func (s *situation) leaving(d time.Duration) *situation {
	s.left = d
	return s
}

func (s *situation) waitingAtMost(d time.Duration) *situation {
	s.maxWait = d
	return s
}

func (s *situation) roundTwoIn(d time.Duration) *situation {
	s.round, s.roundAt = 2, moment.Add(d)
	return s
}

func (s *situation) outOfBudget() *situation {
	s.noRetries = ErrRetryBudget
	return s
}

func sendNow(target int) step { return step{action: send, target: target, maxQueue: unlimited} }
func queueFor(target int, d time.Duration) step {
	return step{action: send, target: target, maxQueue: d}
}
func retryIn(target int, d time.Duration) step { return step{action: backOff, target: target, wait: d} }
func lookAgainIn(d time.Duration) step         { return step{action: keepWaiting, wait: d} }

func TestSchedule(t *testing.T) {
	fresh := prospect{}
	for _, c := range []struct {
		name string
		from *situation
		want step
	}{
		{"a lone target", situationOf(fresh), sendNow(0)},
		{"the longest wait bounds a queue", situationOf(fresh).waitingAtMost(second), queueFor(0, second)},
		{"a backoff", situationOf(with(failedOnce)), retryIn(0, second)},
		{"a hint before the backoff", situationOf(with(failedOnce, hinted(9*second))), retryIn(0, 9*second)},
		{"the round has not begun", situationOf(with(failedOnce)).roundTwoIn(second), lookAgainIn(second)},
		{"the round begins", situationOf(with(failedOnce)).roundTwoIn(0), sendNow(0)},
		{"no retries left", situationOf(with(spent)), step{}},
		{"a lasting failure", situationOf(with(closed)), step{}},
		{"no time", situationOf(with(failedOnce)).leaving(second), step{reason: context.DeadlineExceeded}},
		{"no budget", situationOf(with(failedOnce)).outOfBudget(), step{reason: ErrRetryBudget}},
		{"a backoff may pass the longest wait", situationOf(with(failedOnce)).waitingAtMost(1), retryIn(0, second)},

		{"the primary first", situationOf(fresh, fresh), step{action: send, hasFallback: true, maxQueue: unlimited}},
		{"a skipped target is no fallback", situationOf(fresh, with(skipped)), sendNow(0)},
		{"failover queues until the retry", situationOf(with(failedOnce), fresh), queueFor(1, second)},
		{"or for a moment", situationOf(with(backingOff(0)), fresh), queueFor(1, shortestQueue)},
		{"or freely with no retry to come", situationOf(with(closed), fresh), sendNow(1)},
		{"or with no time for one", situationOf(with(failedOnce), fresh).leaving(second), sendNow(1)},
		{"failover needs no budget", situationOf(with(failedOnce), fresh).outOfBudget(), sendNow(1)},
		{"a round keeps its order", situationOf(with(failedOnce), with(backingOff(1))), retryIn(0, second)},
		{"a hint holds only its target", situationOf(with(hinted(time.Hour)), with(failedOnce)), retryIn(1, second)},
		{"the sooner hint", situationOf(with(hinted(9*second)), with(hinted(2*second))), retryIn(1, 2*second)},
		{
			"a hint past the longest wait ends nothing",
			situationOf(with(failedOnce), with(hinted(second/2))).waitingAtMost(1), retryIn(0, second),
		},
		{"a closed fallback ends nothing", situationOf(with(failedOnce), with(closed)), retryIn(0, second)},
		{"each target has its retries", situationOf(with(spent), with(failedOnce)), retryIn(1, second)},

		{"a skipped primary", situationOf(with(skipped), fresh), queueFor(1, longestQueue)},
		{"is the last resort", situationOf(with(skipped), with(failedOnce)), sendNow(0)},
		{
			"and is probed", situationOf(with(probeDue), fresh),
			step{action: send, probe: true, hasFallback: true, maxQueue: unlimited},
		},
		{"a skipped fallback is left out", situationOf(with(failedOnce), with(skipped)), retryIn(0, second)},
		{"until nothing else is left", situationOf(with(spent), with(skipped)), sendNow(1)},
		{"a stuck one even then", situationOf(with(spent), with(stuck, probeDue)), step{}},

		{"back to a queue", situationOf(with(turnIn(time.Hour)), with(closed)), sendNow(0)},
		{"a turn before a retry", situationOf(with(turnIn(second/2)), with(failedOnce)), sendNow(0)},
		{"a retry before a turn", situationOf(with(turnIn(time.Hour)), with(failedOnce)), retryIn(1, second)},
		{"a fallback's turn", situationOf(with(hinted(9*second)), with(turnIn(second))), queueFor(1, 9*second)},
		{"is awaited once a round", situationOf(with(failedOnce), with(turnIn(0), queued)), retryIn(0, second)},

		{"a primary is not raced", situationOf(with(flyingFor(32*second)), fresh), lookAgainIn(recheck)},
		{"nor on a suspicion", situationOf(with(flyingFor(0), silent), fresh).leaving(1), lookAgainIn(recheck)},
		{"nor while it works", situationOf(with(flyingFor(time.Hour), hanging, working), fresh), lookAgainIn(unlimited)},
		{"a hang, with no limit", situationOf(with(flyingFor(29*second), hanging), fresh), lookAgainIn(second)},
		{"is left in the end", situationOf(with(flyingFor(leastHangWait), hanging), fresh), sendNow(1)},
		{"or at half time", situationOf(with(flyingFor(5*second), hanging), fresh).leaving(5 * second), sendNow(1)},
		{
			"or as late as a known fallback allows",
			situationOf(with(flyingFor(29*second), hanging), with(answersIn(second))).leaving(11 * second),
			lookAgainIn(second),
		},
		{
			"or before callers leave",
			situationOf(with(flyingFor(0), hanging, callersLeaveAfter(second)), fresh), lookAgainIn(second / 2),
		},
		{"a last resort is left at once", situationOf(with(flyingFor(0), hanging, lastResort), fresh), sendNow(1)},
		{
			"the last flight is awaited",
			situationOf(with(flyingFor(time.Hour), hanging), with(closed)), lookAgainIn(unlimited),
		},

		{"a fallback gets time", situationOf(with(failedOnce), with(flyingFor(second))), lookAgainIn(recheck)},
		{"until it is late", situationOf(with(failedOnce), with(flyingFor(leastUnknownLateness))), retryIn(0, second)},
		{
			"by its own record",
			situationOf(with(failedOnce), with(flyingFor(20*second), answersIn(10*second))), lookAgainIn(recheck),
		},
		{
			"or by the deadline",
			situationOf(with(failedOnce), with(flyingFor(2*second))).leaving(4 * second), retryIn(0, second),
		},
		{
			"one at work has half of the caller's time",
			situationOf(with(failedOnce), with(flyingFor(29*second), working)).leaving(31 * second), lookAgainIn(recheck),
		},
		{
			"and no more",
			situationOf(with(failedOnce), with(flyingFor(30*second), working)).leaving(30 * second), retryIn(0, second),
		},
		{"a silent one gets none", situationOf(with(failedOnce), with(flyingFor(0), silent)), retryIn(0, second)},
	} {
		got := schedule(c.from)
		if errors.Is(got.reason, c.want.reason) {
			got.reason = c.want.reason
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestScheduleGivesUpOnAHintPastTheLongestWait(t *testing.T) {
	got := schedule(situationOf(with(hinted(time.Minute))).waitingAtMost(time.Minute))
	if got.action != giveUp || got.reason == nil || errors.Is(got.reason, context.DeadlineExceeded) {
		t.Errorf("got %+v", got)
	}
}

// A drawer makes situations from a seed.
type drawer struct{ *rand.Rand }

func (d drawer) oneIn(n int) bool { return d.IntN(n) == 0 }

// span favours no order of magnitude, up to a few minutes.
func (d drawer) span() time.Duration {
	return time.Duration(d.Int64N(int64(time.Millisecond) << d.IntN(19)))
}

func (d drawer) limit() time.Duration {
	if d.oneIn(2) {
		return unlimited
	}
	return 1 + d.span()
}

func (d drawer) prospect(round int) prospect {
	var p prospect
	p.round, p.failures, p.closed, p.backoff = d.IntN(round+1), d.IntN(3), d.oneIn(6), d.span()
	if p.failures > 0 && d.oneIn(3) {
		p.notBefore = moment.Add(d.span() - second)
	}
	switch {
	case d.oneIn(5):
		p.flying = &progress{started: moment.Add(-d.span()), lastResort: d.oneIn(5), working: d.oneIn(5)}
	case d.oneIn(5): // a pacer is asked only once a hint is over
		p.deferred, p.queued, p.turnAt, p.notBefore = true, d.oneIn(2), moment.Add(d.span()), time.Time{}
	}
	p.Skipped, p.Silent = d.oneIn(3), d.oneIn(3)
	p.ProbeDue, p.Hanging = p.Skipped && d.oneIn(3), p.Skipped && p.Silent
	p.Stuck = p.Hanging && d.oneIn(2)
	if d.oneIn(2) {
		p.Latency.Add(d.span())
	}
	if d.oneIn(4) {
		p.Patience = d.span()
	}
	return p
}

func (d drawer) situation() *situation {
	round := 1 + d.IntN(3)
	prospects := make([]prospect, 1+d.IntN(4))
	for i := range prospects {
		prospects[i] = d.prospect(round)
	}
	s := situationOf(prospects...)
	s.round, s.maxRetries, s.spent, s.left, s.maxWait = round, d.IntN(4), d.span(), d.limit(), d.limit()
	if d.oneIn(6) {
		s.roundAt = moment.Add(d.span())
	}
	if d.oneIn(6) {
		s.noRetries = ErrRetryBudget
	}
	return s
}

func (s *situation) clone() *situation {
	own := *s
	own.prospects = slices.Clone(s.prospects)
	for i, p := range own.prospects {
		if p.flying != nil {
			own.prospects[i].flying = new(*p.flying)
		}
	}
	return &own
}

// brokenRule returns the rule that next breaks in s, or nothing.
func brokenRule(s *situation, next step) string {
	p := &s.prospects[next.target]
	flying := slices.ContainsFunc(s.prospects, func(p prospect) bool { return p.flying != nil })
	asks := next.action == send || next.action == backOff
	alone := s.clone()
	alone.prospects = alone.prospects[:1]
	for _, rule := range []struct {
		name   string
		broken bool
	}{
		{"a closed or spent target is not asked", asks && (p.closed || p.failures > s.maxRetries)},
		{"a target has one attempt at a time", asks && p.flying != nil},
		{"a hint is obeyed", asks && s.now.Add(next.wait).Before(p.notBefore)},
		{"a round begins on time", next.action == send && s.now.Before(s.roundAt)},
		{"a target gets one request a round", next.action == send && p.round == s.round && !p.deferred},
		{"only a probe that is due is taken", next.probe && !p.ProbeDue},
		{"a queue is within the longest wait", next.action == send && (next.maxQueue <= 0 || next.maxQueue > s.maxWait)},
		{"a retry is before the deadline", next.action == backOff && (next.wait < 0 || next.wait >= s.left)},
		{"a retry is paid for", next.action == backOff && s.noRetries != nil},
		{"waiting takes time", next.action == keepWaiting && next.wait <= 0},
		{"only an attempt is awaited without end", next.wait == unlimited && !flying},
		{"an attempt in flight is not given up", next.action == giveUp && flying},
		{"fallbacks end no call that would go on without them", next.action == giveUp && schedule(alone).action != giveUp},
	} {
		if rule.broken {
			return rule.name
		}
	}
	return ""
}

func TestScheduleKeepsItsRulesInDrawnSituations(t *testing.T) {
	seen := map[action]int{}
	for seed := range uint64(30000) {
		s := drawer{rand.New(rand.NewPCG(seed, 0))}.situation()
		before := s.clone()
		next := schedule(s)
		seen[next.action]++
		rule := brokenRule(s, next)
		if again := schedule(s); !reflect.DeepEqual(s, before) || !reflect.DeepEqual(again, next) {
			rule = "it is a pure function"
		}
		if rule != "" {
			t.Fatalf("seed %d breaks the rule that %s:\n%+v in\n%+v", seed, rule, next, *s)
		}
	}
	for _, a := range []action{giveUp, send, backOff, keepWaiting} {
		if seen[a] < 1000 {
			t.Errorf("action %d was seen only %d times", a, seen[a])
		}
	}
}

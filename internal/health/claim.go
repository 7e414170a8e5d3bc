package health

import (
	"time"

	"github.com/skyl-go/skyl/internal/clock"
)

// A Verdict is what an attempt says of its target.
type Verdict int

// The verdicts.
const (
	Unrelated Verdict = iota // nothing: the fault was the request's own, or no request was sent
	Answered
	Failed    // a server error, or no connection
	Denied    // the scope's key or quota was refused
	TimedOut  // the attempt's own limit ran out
	Left      // the caller stopped waiting
	Overtaken // another attempt of the call answered first
	Outrun    // as Overtaken, by one that began later in a call that hedges
	Hurried   // a limit ran out that is shorter than other callers'
)

// A Change says that a target began or ceased to be skipped.
type Change int

// The changes.
const (
	Unchanged Change = iota
	NowSkipped
	NowRestored
)

// A Claim is one attempt's place in a [Table]. Once [Table.Claim] has filled it in it must not be
// copied, and must get one [Claim.Report]. The zero value is no claim, and its methods do nothing.
type Claim struct {
	table    *Table
	key      tenantKey
	record   *record
	streamed bool
	class    int // of its prompt's size
	probe    bool
	working  bool
	late     bool

	started        time.Time // zero until the request is sent
	limit, spent   time.Duration
	era, tenantEra int

	listed     bool
	prev, next *Claim
}

// Claim fills in c for an attempt at s. If that is to be a probe and another call has taken it, it
// returns false.
func (t *Table) Claim(c *Claim, s Subject, probe bool) bool {
	key := t.keyOf(s)
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.targets.Get(key.targetKey)
	if r == nil {
		r = newRecord(s)
		t.targets.Add(key.targetKey, r)
	}
	if probe {
		now, own := clock.Now(), t.tenantOf(key)
		if !r.admits(now) || !own.admits(now) {
			return false
		}
		r.takeProbe(now)
		own.takeProbe(now)
	}
	r.claims++
	*c = Claim{table: t, key: key, record: r, streamed: s.Streamed, class: sizeClassOf(s.InputTokens), probe: probe}
	return true
}

// tenantOf returns the breaker of key's tenant, or a blank one that the table does not hold.
func (t *Table) tenantOf(key tenantKey) *breaker {
	if own := t.tenants.Get(key); own != nil {
		return own
	}
	t.blank = breaker{}
	return &t.blank
}

// Start records that the request is sent. limit is how much longer its caller will wait, or 0 if
// that is unknown, and spent how long it has waited already.
func (c *Claim) Start(limit, spent time.Duration) {
	if c.table == nil {
		return
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	c.started, c.limit, c.spent = clock.Now(), limit, spent
	c.era, c.tenantEra = c.record.era, c.table.tenantOf(c.key).era
	c.record.inFlight++
	c.record.waiting.push(c)
}

// Progress records that the target has begun to work, although it has no content yet.
func (c *Claim) Progress() {
	if c.table == nil {
		return
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	now := clock.Now()
	c.began(now)
	c.working = true
	c.record.showedLife(now, c)
}

// Report ends the claim. A probe that was never sent, or whose failure was its own, is due again.
func (c *Claim) Report(verdict Verdict) {
	if c.table == nil {
		return
	}
	t, r := c.table, c.record
	t.mu.Lock()
	defer t.mu.Unlock()
	now := clock.Now()
	r.claims--
	if c.started.IsZero() {
		c.returnProbes(now)
		return
	}
	r.inFlight--
	if failed := verdict == Failed || verdict == Denied || verdict == TimedOut; failed || verdict == Answered {
		r.errors.add(failed)
		r.denials.add(verdict == Denied)
	}
	switch verdict {
	case Answered:
		c.answered(now)
	case Failed:
		c.failed(now)
	case Denied:
		c.denied(now, 1)
		if c.probe { // another tenant's may tell of the target
			r.returnProbe(now)
		}
	case TimedOut, Left, Overtaken, Hurried:
		c.unanswered(now, verdict)
	case Outrun:
		c.unanswered(now, verdict)
		c.outrun(now)
	case Unrelated:
		c.returnProbes(now)
	}
	r.waiting.remove(c)
	r.weighSilence(now)
}

func (c *Claim) returnProbes(now time.Time) {
	if c.probe {
		c.record.returnProbe(now)
		c.table.tenantOf(c.key).returnProbe(now)
	}
}

func (c *Claim) answered(now time.Time) {
	r := c.record
	r.latency(c.streamed).Add(now.Sub(c.started))
	c.began(now)
	r.showedLife(now, c)
	if c.era == r.era {
		r.answered(now)
	}
	own := c.table.tenantOf(c.key)
	r.hold.answered(c.started)
	own.hold.answered(c.started)
	if c.tenantEra == own.era {
		own.answered(now)
	}
}

func (c *Claim) failed(now time.Time) {
	if r := c.record; c.era == r.era {
		r.failed(now, 1, r.inFlight, Failing)
	}
}

func (c *Claim) denied(now time.Time, failures int) {
	own := c.table.tenants.Get(c.key)
	if own == nil {
		own = &breaker{}
		c.table.tenants.Add(c.key, own)
	}
	if c.tenantEra == own.era {
		own.failed(now, failures, c.record.inFlight, Refusing)
	}
}

func (c *Claim) unanswered(now time.Time, verdict Verdict) {
	r, waited := c.record, now.Sub(c.started)
	// A timeout shorter than the usual answer is its caller's mistake.
	if verdict == TimedOut && waited >= r.latency(c.streamed).Usual() {
		c.failed(now)
	}
	if waited < r.fairWait(c.streamed) {
		return
	}
	if c.listed {
		r.unanswered++
		r.gaveUp = r.gaveUp || verdict == TimedOut || verdict == Left
	}
	if verdict == Left && c.limit == 0 && (c.listed || c.working) {
		r.notePatience(now, c.spent+waited)
	}
}

// Broke records that a stream, reported as answered at its first content, failed after all.
// verdict is Failed or Denied.
func (c *Claim) Broke(verdict Verdict) {
	if c.table == nil {
		return
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	c.record.errors.broke()
	const failures = 2 // one takes the answer back
	if verdict == Denied {
		c.denied(clock.Now(), failures)
	} else {
		c.record.failed(clock.Now(), failures, c.record.inFlight, Failing)
	}
}

// News returns a change in the standing of the claim's subject that nobody has been told of yet.
func (c *Claim) News() Change {
	if c.table == nil {
		return Unchanged
	}
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	if change := c.record.news(); change != Unchanged {
		return change
	}
	return c.table.tenantOf(c.key).news()
}

// A claimList is linked through its claims, so that an attempt costs no allocation here.
type claimList struct{ first, last *Claim }

func (l *claimList) push(c *Claim) {
	c.listed, c.prev = true, l.last
	if l.last == nil {
		l.first = c
	} else {
		l.last.next = c
	}
	l.last = c
}

func (l *claimList) remove(c *Claim) {
	if !c.listed {
		return
	}
	if c.prev == nil {
		l.first = c.next
	} else {
		c.prev.next = c.next
	}
	if c.next == nil {
		l.last = c.prev
	} else {
		c.next.prev = c.prev
	}
	c.listed, c.prev, c.next = false, nil, nil
}

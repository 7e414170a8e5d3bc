// Package engine is the pacer behind packages pace and redispace.
//
// An attempt passes two gates. Its quota has the limits that the user gave, which are
// certain. Its lane has what one model's answers have taught: wait hints, rate-limit
// headers and a rate learned from 429s. Any of those may be wrong, so each is checked while it holds
// callers back, and kept only while it is seen to help.
package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"hash/maphash"
	"strconv"
	"sync"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/lru"
)

// Callers may choose the names of models and scopes, so what is kept for them is bounded.
const maxLanes, maxQuotas = 1024, 16384

// An Engine is a pacer. One lock guards all that it holds.
type Engine struct {
	common Accounts
	listed map[string]Accounts // by model
	seed   maphash.Seed

	mu         sync.Mutex
	lanes      *lru.Map[uint64, *lane]
	quotas     *lru.Map[uint64, *quota] // those with limits; any other belongs to its one lane
	lastAnswer time.Time
	fleet      *Fleet // nil for one process
}

// New returns an engine. fleet is nil for one process.
func New[L Limits[L]](limits L, fleet *Fleet) *Engine {
	top := limitFields[L](limits)
	e := &Engine{
		common: top.accounts(), listed: map[string]Accounts{}, seed: maphash.MakeSeed(), fleet: fleet,
		lanes: lru.New[uint64](maxLanes, (*lane).worth), quotas: lru.New[uint64](maxQuotas, (*quota).worth),
	}
	for model, own := range top.Models {
		e.listed[model] = limitFields[L](own).accounts()
	}
	return e
}

// Admit implements [skyl.Pacer].
func (e *Engine) Admit(ctx context.Context, a skyl.Admission) (func(skyl.Outcome), error) {
	return e.admit(&waiter{Admission: a, ctx: ctx, impatient: a.Hedge})
}

// TryAdmit refuses where Admit would wait.
func (e *Engine) TryAdmit(ctx context.Context, a skyl.Admission) (func(skyl.Outcome), error) {
	return e.admit(&waiter{Admission: a, ctx: ctx, impatient: true})
}

func (e *Engine) admit(w *waiter) (func(skyl.Outcome), error) {
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	w.lane = e.laneOf(&w.Admission)
	w.quota = e.quotaOf(&w.Admission, w.lane)
	w.quota.arrive(clock.Now(), w)
	if w.group != nil {
		e.mu.Unlock()
		w.sleep()
		e.mu.Lock()
	}
	if w.group != nil {
		w.quota.leave(clock.Now(), w)
	}
	if w.refused != nil {
		return nil, w.refused
	}
	return func(o skyl.Outcome) { e.finish(&w.ticket, &o) }, nil
}

func (e *Engine) finish(t *ticket, o *skyl.Outcome) {
	e.mu.Lock()
	var share func()
	if !t.finished {
		share = t.quota.finish(clock.Now(), t, o)
	}
	e.mu.Unlock()
	if share != nil {
		share()
	}
}

func (e *Engine) laneOf(a *skyl.Admission) *lane {
	key := maphash.Comparable(e.seed, [...]string{a.Provider, a.Model, a.Scope})
	l := e.lanes.Get(key)
	if l == nil {
		l = &lane{othersAnswered: &e.lastAnswer}
		if e.fleet != nil {
			l.id = digest(strconv.Itoa(len(a.Provider)) + ":" + a.Provider + a.Model)
		}
		e.lanes.Add(key, l)
	}
	return l
}

// quotaOf returns the quota that a counts against. Its id is its name in a fleet's store.
func (e *Engine) quotaOf(a *skyl.Admission, l *lane) *quota {
	limits, listed := e.listed[a.Model]
	model := a.Model
	if !listed {
		limits, model = e.common, ""
	}
	create := func() *quota {
		id := "learned:" + l.id
		if listed {
			id = "model:" + digest(model)
		} else if limits.limited() {
			id = "all"
		}
		return newQuota(e, scoped(id, a.Scope), limits, !listed && limits.limited())
	}
	if !limits.limited() {
		if l.own == nil {
			l.own = create()
		}
		return l.own
	}
	key := maphash.Comparable(e.seed, [...]string{strconv.FormatBool(listed), model, a.Scope})
	q := e.quotas.Get(key)
	if q == nil {
		q = create()
		e.quotas.Add(key, q)
	}
	return q
}

func scoped(id, scope string) string {
	if scope == "" {
		return id
	}
	return id + ":" + digest(scope)
}

// digest makes a name of any length and content short, and safe in a key.
func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

// Package engine is the pacer behind packages pace and redispace: the queue, the accounts of a
// quota, and what is learned from a provider's answers.
package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
)

const (
	// maxLearned bounds the quotas kept for model names, which a gateway's callers may choose.
	maxLearned    = 1024
	sweepInterval = time.Second
)

// An Engine finds the quota of each attempt.
type Engine struct {
	listed map[string]*quota // by model
	// common serves the unlisted models: all if it has limits, else those that learned has no room for.
	common    *quota
	hasLimits bool
	store     Store

	mu        sync.Mutex
	learned   map[string]*quota // by id
	nextSweep time.Time
}

// New returns an engine. store is nil for one process.
func New[L Limits[L]](limits L, store Store) *Engine {
	top := limitFields[L](limits)
	given := top.buckets()
	e := &Engine{
		listed: map[string]*quota{}, learned: map[string]*quota{},
		store: store, common: newQuota("all", given, store), hasLimits: given != [Dimensions]Bucket{},
	}
	for model, own := range top.Models {
		e.listed[model] = newQuota("model:"+digest(model), limitFields[L](own).buckets(), store)
	}
	return e
}

// Admit implements [skyl.Pacer].
func (e *Engine) Admit(ctx context.Context, a skyl.Admission) (func(skyl.Outcome), error) {
	return e.admit(ctx, &waiter{Admission: a, ctx: ctx})
}

// TryAdmit refuses where Admit would wait.
func (e *Engine) TryAdmit(ctx context.Context, a skyl.Admission) (func(skyl.Outcome), error) {
	return e.admit(ctx, &waiter{Admission: a, ctx: ctx, impatient: true})
}

func (e *Engine) admit(ctx context.Context, w *waiter) (func(skyl.Outcome), error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	q := e.acquire(w.Provider, w.Model)
	t, err := q.admit(w)
	if err != nil {
		q.users.Add(-1)
		return nil, err
	}
	return func(outcome skyl.Outcome) {
		if !t.finished.Swap(true) {
			q.finish(t, outcome)
			q.users.Add(-1)
		}
	}, nil
}

// acquire returns a quota with one more user, which keeps it from being swept.
func (e *Engine) acquire(provider, model string) *quota {
	q := e.listed[model]
	switch {
	case q != nil:
	case e.hasLimits:
		q = e.common
	default:
		id := "learned:" + digest(strconv.Itoa(len(provider))+":"+provider+model)
		e.mu.Lock()
		defer e.mu.Unlock()
		q = e.learnedQuota(id)
	}
	q.users.Add(1)
	return q
}

func (e *Engine) learnedQuota(id string) *quota {
	if q := e.learned[id]; q != nil {
		return q
	}
	if now := clock.Now(); len(e.learned) >= maxLearned && !now.Before(e.nextSweep) {
		e.nextSweep = now.Add(sweepInterval)
		maps.DeleteFunc(e.learned, func(_ string, q *quota) bool { return q.disposable() })
	}
	if len(e.learned) >= maxLearned {
		return e.common
	}
	e.learned[id] = newQuota(id, [Dimensions]Bucket{}, e.store)
	return e.learned[id]
}

// digest makes a name of any length and content short, and safe in a key.
func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

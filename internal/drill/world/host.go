package world

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/drill"
)

const rejectionTime = 50 * time.Millisecond

// A host is a provider of a world. It has no wire format, so that thousands of days take minutes.
type host struct {
	skyl.Provider // nil: a world asks for no list of models
	name          string
	world         *World
	faults        Faults
	brownout      *Brownout
	refusal       *skyl.Error // if set, the answer to everything
	slowness      float64
	luck          uint64 // keeps two hosts' strays apart
	opened        time.Time

	mu       sync.Mutex
	limiter  *limiter
	tries    []uint64 // by call
	alarmed  bool
	attempts []drill.Attempt
}

type callKey struct{}

func (h *host) Name() string { return h.name }

// A fate is what becomes of one attempt.
type fate struct {
	hangs        bool
	err          *skyl.Error
	headers      skyl.RateLimit
	slowness     float64
	cut, reasons bool
}

func (h *host) Complete(ctx context.Context, _ *skyl.Request) (*skyl.Response, error) {
	c := ctx.Value(callKey{}).(*call)
	f := h.receive(c)
	if err := f.fail(ctx); err != nil {
		return nil, err
	}
	if err := clock.Sleep(ctx, h.answerTime(c, f)); err != nil {
		return nil, err
	}
	return f.response(c), nil
}

// fail plays a fate that is a failure, and returns nil at once for any other.
func (f fate) fail(ctx context.Context) error {
	if f.hangs {
		<-ctx.Done()
		return ctx.Err()
	}
	if f.err == nil {
		return nil
	}
	return cmp.Or(clock.Sleep(ctx, rejectionTime), error(f.err))
}

func (f fate) response(c *call) *skyl.Response {
	return &skyl.Response{Usage: skyl.Usage{InputTokens: c.tokens, OutputTokens: answerTokens}, RateLimit: f.headers}
}

func (h *host) answerTime(c *call, f fate) time.Duration {
	return seconds(h.world.Callers.Answer.Seconds() * c.length * f.slowness)
}

func (h *host) receive(c *call) fate {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := clock.Since(h.opened)
	h.limiter.advance(at)
	f := h.judge(c, at)
	h.attempts = append(h.attempts, drill.Attempt{At: at, Retry: h.tries[c.number] > 0, OK: f.err == nil && !f.hangs})
	h.tries[c.number]++
	return f
}

func (h *host) judge(c *call, at time.Duration) fate {
	// A call's nth attempt has the same luck in every play, which takes much noise out of comparing them.
	luck := dice{rand.New(rand.NewPCG(h.world.Seed^h.luck, uint64(c.number)<<8|h.tries[c.number]))}
	alarm := h.alarm(at)
	switch faults := &h.faults; {
	case h.refusal != nil:
		return fate{err: h.refusal}
	case faults.Hang.covers(at):
		return fate{hangs: true}
	case faults.Outage.covers(at):
		return failure(faults.OutageStatus, h.limiter.hint(faults.Outage.Start+faults.Outage.Length-at))
	case c.culprit && faults.Culprit != "":
		return culpritsFate(faults.Culprit)
	case alarm == DayLongHint:
		return failure(http.StatusTooManyRequests, 24*time.Hour)
	case alarm == OverloadHint:
		return failure(http.StatusServiceUnavailable, 2*time.Minute)
	case luck.chance(faults.Stray429):
		return failure(http.StatusTooManyRequests, h.limiter.hint(time.Second))
	case luck.chance(faults.Stray5xx):
		return failure(pick(luck, http.StatusInternalServerError, http.StatusServiceUnavailable), 0)
	}
	var f fate
	if wait := h.limiter.take(h.limiter.costOf(c)); wait > 0 {
		f = failure(http.StatusTooManyRequests, h.limiter.hint(wait))
		f.err.RateLimit = h.limiter.headers()
	}
	f.headers, f.slowness = h.limiter.headers(), h.slowness
	h.brownout.afflict(&f, luck, at)
	if alarm == EmptyQuota {
		f.headers.Requests = skyl.Quota{Limit: 1}
	}
	return f
}

// alarm returns the false alarm, to the first attempt after its time.
func (h *host) alarm(at time.Duration) Alarm {
	if h.alarmed || at < h.faults.AlarmAt {
		return ""
	}
	h.alarmed = true
	return h.faults.Alarm
}

func culpritsFate(culprit Culprit) fate {
	switch culprit {
	case ModelSpent:
		f := failure(http.StatusTooManyRequests, time.Hour)
		f.err.Kind, f.err.RateLimit.Requests = skyl.ErrQuota, skyl.Quota{Limit: 100, Reset: 23 * time.Hour}
		return f
	case RequestBad:
		return failure(http.StatusBadRequest, 5*time.Minute)
	case RequestPoison:
		return failure(http.StatusInternalServerError, 0)
	case TenantRevoked:
		return failure(http.StatusUnauthorized, 0)
	case TenantSpent:
		return failure(http.StatusTooManyRequests, 2*time.Second)
	default:
		return failure(http.StatusServiceUnavailable, 0)
	}
}

var kinds = map[int]error{
	http.StatusBadRequest: skyl.ErrBadRequest, http.StatusUnauthorized: skyl.ErrAuth, http.StatusNotFound: skyl.ErrNotFound,
	http.StatusTooManyRequests: skyl.ErrRateLimit, http.StatusNotImplemented: skyl.ErrUnsupported,
	http.StatusInternalServerError: skyl.ErrServer, http.StatusServiceUnavailable: skyl.ErrServer,
}

func failure(status int, hint time.Duration) fate {
	return fate{err: &skyl.Error{Kind: kinds[status], StatusCode: status, RetryAfter: hint}}
}

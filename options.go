package skyl

import "time"

// The defaults of a [Client].
const (
	DefaultMaxRetries        = 3
	DefaultRetryBaseDelay    = 500 * time.Millisecond
	DefaultRetryMaxDelay     = 30 * time.Second
	DefaultRetryAfterCap     = 5 * time.Minute
	DefaultTimeout           = 10 * time.Minute
	DefaultStreamIdleTimeout = 5 * time.Minute
)

// An Option configures a [Client] in [New] or [Client.With].
type Option func(*settings)

type settings struct {
	maxRetries  int
	backoff     backoff
	maxWait     time.Duration
	timeout     time.Duration
	idleTimeout time.Duration
	hooks       []Hook
	observers   []Observer
	pacer       Pacer
	budget      *retryBudgets
	hedges      *hedgeBudget
	hedgeDelay  time.Duration
	maxRestarts int
	primary     target
	replicas    []target
	fallbacks   []target
	// firstTimeout is the timeout that came with the primary provider.
	firstTimeout time.Duration
}

// WithMaxRetries sets how many times a failed call is tried again. The default is 3, so 4 attempts;
// 0 is one attempt, and a negative n is ignored. With fallbacks each target has that many.
// No provider takes an idempotency key, so a retry after a timeout may be billed twice.
func WithMaxRetries(n int) Option {
	return func(s *settings) {
		if n >= 0 {
			s.maxRetries = n
		}
	}
}

// WithRetryDelay shapes the backoff: after attempt n fails, counted from 0, the wait is a uniform
// draw from [0, min(base × 2ⁿ, max)]. So base is the first ceiling, not a least wait, and a retry
// that fires at once is correct. The defaults are 500 ms and 30 s. Each value is ignored on its own
// when it is not positive. A provider's wait hint takes priority and may exceed max: see
// [WithRetryAfterCap]. Jitter cannot be turned off.
func WithRetryDelay(base, max time.Duration) Option {
	return func(s *settings) {
		if base > 0 {
			s.backoff.base = base
		}
		if max > 0 {
			s.backoff.max = max
		}
	}
}

// WithRetryAfterCap bounds the wait that a provider may ask for, and how long its hint holds a
// [Pacer]. The default is 5 minutes; d is ignored when it is not positive. The wait is uniform in
// [hint, 1.2 × hint], trimmed to d. A hint at or above d waits a draw from [0.8 × d, d] and
// retries, which is earlier than the provider asked. Near the context's deadline the draw is from
// the part of its range that leaves time for an answer.
func WithRetryAfterCap(d time.Duration) Option {
	return func(s *settings) {
		if d > 0 {
			s.backoff.hintCap = d
		}
	}
}

// WithMaxWait gives up on a target, rather than wait d or longer for its [Pacer] or its wait hint.
// It is for a server whose own callers would rather be told of a long wait. By default, and with a
// d that is not positive, only the context bounds those waits.
func WithMaxWait(d time.Duration) Option {
	return func(s *settings) { s.maxWait = max(d, 0) }
}

// WithTimeout bounds each attempt, not the call: give the context a deadline for that. The default
// is 10 minutes; a d that is not positive means none. An attempt that runs out is [ErrTimeout] and
// is retried. For a stream the clock stops at the first content or the start of hidden reasoning,
// which Chat Completions does not announce.
// The wait for a [Pacer] does not count.
func WithTimeout(d time.Duration) Option {
	return func(s *settings) { s.timeout = d }
}

// WithStreamIdleTimeout ends a stream with [ErrTimeout] when no byte arrives for d. The default is
// 5 minutes; a d that is not positive means none. Keep-alives reset it, and the time that the caller
// spends between events does not count. Before the first content the stream is retried.
func WithStreamIdleTimeout(d time.Duration) Option {
	return func(s *settings) { s.idleTimeout = d }
}

// WithHook adds a hook. There are none by default; they run in the order given, and nil is ignored.
func WithHook(h Hook) Option {
	return func(s *settings) {
		if h != nil {
			s.hooks = append(s.hooks, h)
		}
	}
}

// WithObserver adds an observer. There are none by default; the first is outermost, and nil is ignored.
func WithObserver(o Observer) Option {
	return func(s *settings) {
		if o != nil {
			s.observers = append(s.observers, o)
		}
	}
}

// WithPacer makes each attempt at the primary provider wait for p's admission. By default, and with
// nil, nothing is paced. Clients that share a quota should share p. [Client.Models] and
// [Client.CountTokens] are never paced: providers count them apart.
func WithPacer(p Pacer) Option {
	return func(s *settings) { s.pacer = p }
}

// WithRetryBudget lets retries add at most ratio to this client's recent traffic, plus a reserve of
// 10 that refills over about a minute. A call that finds the budget spent fails with an error that
// matches [ErrRetryBudget] and the provider's error. By default there is no budget; 0 leaves only
// the reserve, and a negative ratio is ignored. Going to a fallback spends nothing.
//
// No model spends more than it would have had alone. Retries at fallbacks draw on a budget of their
// own, as do those after [ErrRateLimit] for each [Request.Scope].
func WithRetryBudget(ratio float64) Option {
	return func(s *settings) {
		if ratio >= 0 {
			s.budget = newRetryBudgets(ratio)
		}
	}
}

// WithFallback adds a target for [Client.Complete] and [Client.Stream]. There are none by default,
// and one with a nil Provider panics in [New].
//
// A call goes to the next target at once on a transient error, [ErrQuota], [ErrAuth], [ErrNotFound],
// [ErrUnsupported] or [ErrContextLength], or when the pacer cannot admit it in time. It backs off
// only when every target has failed. The primary's verdict that the request is bad ends the call,
// and a fallback's ends only that fallback's part in it. A cancellation never fails over, nor does
// a stream after its first content, except through [WithStreamRestarts].
//
// A fallback never costs a call the retries that it would have had at the primary. If it is late,
// they go on beside it, and the first answer wins: both attempts may then be billed.
//
// A target whose recent attempts mostly failed or went unanswered is skipped, and probed by one call
// after about 5 s, then at intervals that grow to 20 s. [HookEvent.Health] reports both changes. The
// client keeps a record for each provider and model, and one of refused keys and quotas for each
// [Request.Scope]. A skipped primary is still tried when the others fail.
func WithFallback(f Fallback) Option {
	return func(s *settings) { s.fallbacks = append(s.fallbacks, newTarget(f)) }
}

// WithReplica adds a deployment that shares the primary's traffic for [Client.Complete] and
// [Client.Stream]. There are none by default, and one with a nil Provider panics in [New].
//
// A conversation, known by its system prompt and first message, has a home among them, chosen by
// weight. It is the same in every process that lists them in the same order. A call goes to the next
// deployment when its home fails, is skipped, or has no room at its [Pacer] within 250 ms. It queues
// only when none has room, and goes to a fallback only after all of them. Each has the primary's retries.
// A replica's verdict that the request is bad ends only its own part, since it may be set up wrongly.
func WithReplica(r Replica) Option {
	return func(s *settings) {
		t := newTarget(Fallback{Provider: r.Provider, Model: r.Model, Pacer: r.Pacer, Timeout: r.Timeout})
		t.primary, t.replica, t.weight = true, true, 1
		if r.Weight > 0 {
			t.weight = r.Weight
		}
		s.replicas = append(s.replicas, t)
	}
}

// WithHedging starts a second attempt when a stream's first content is later than is usual for its
// target, model and size of prompt. It goes to another target if one is healthy, or else to the same.
// The first to give content wins, and the other is cancelled, but may still be billed: see [Report].
// By default, and with a ratio that is not positive, nothing is hedged.
//
// At most ratio of the calls are hedged, plus a reserve of 10. A hedge does not queue at a [Pacer],
// and never goes to a target that has asked for a wait. Hidden reasoning is not lateness, where the
// protocol announces it. [Client.Complete] cannot tell a long answer from a stuck one, so it hedges
// only after half of the time to its deadline or more, or with none after 30 s or more.
//
// A target that keeps losing is skipped, and the streams that wait on it go elsewhere. That is
// failover, and spends no hedges. Nor does the attempt that is sent beside a late probe.
func WithHedging(ratio float64) Option {
	return func(s *settings) {
		if s.hedges = nil; ratio > 0 {
			s.hedges = &hedgeBudget{ratio: min(ratio, 1)}
		}
	}
}

// WithHedgeDelay makes [WithHedging] hedge after d, for [Client.Complete] too. By default, and with a
// d that is not positive, the delay is learned.
func WithHedgeDelay(d time.Duration) Option {
	return func(s *settings) { s.hedgeDelay = max(d, 0) }
}

// WithStreamRestarts lets a stream that breaks after its first content begin again, up to n times,
// at any target and under the usual backoff and budget. Its reader must handle [EventRestart]. The
// default is 0, and a negative n is ignored. Restarts do not count against [WithMaxRetries].
func WithStreamRestarts(n int) Option {
	return func(s *settings) {
		if n >= 0 {
			s.maxRestarts = n
		}
	}
}

// WithProvider replaces the primary provider, and keeps every other setting. With [Client.With] it
// makes clients of several providers that share what they learn of each one's health.
func WithProvider(p Provider) Option {
	return func(s *settings) { s.primary, s.firstTimeout = newTarget(Fallback{Provider: p}), 0 }
}

// Package liveness ends a stream whose server has gone quiet. The client owns the
// watchdog and the transport feeds it, since only the transport sees keep-alives.
package liveness

import (
	"context"
	"errors"
	"sync"
	"time"
)

// The causes with which the client cancels an attempt. The transport takes them for a sign that its
// connection may be dead.
var (
	ErrAttemptTimeout = errors.New("attempt timeout")
	ErrStreamIdle     = errors.New("stream idle timeout")
)

// A Watchdog measures silence only while its owner waits for the server,
// so a slow consumer is never taken for a stalled provider.
// A nil Watchdog does nothing.
type Watchdog struct {
	limit   time.Duration
	stalled func()
	origin  time.Time

	mu        sync.Mutex
	timer     *time.Timer
	armed     bool
	waiting   bool
	lastHeard time.Duration // since origin
}

type contextKey struct{}

// Watch returns a watchdog that calls stalled after limit of silence, and a context that
// carries it to the transport. With a limit that is not positive the watchdog is nil.
func Watch(ctx context.Context, limit time.Duration, stalled func()) (context.Context, *Watchdog) {
	if limit <= 0 {
		return ctx, nil
	}
	w := &Watchdog{limit: limit, stalled: stalled, origin: time.Now()}
	return context.WithValue(ctx, contextKey{}, w), w
}

// From returns ctx's watchdog, or nil.
func From(ctx context.Context) *Watchdog {
	w, _ := ctx.Value(contextKey{}).(*Watchdog)
	return w
}

// Wait starts measuring silence.
func (w *Watchdog) Wait() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting, w.lastHeard = true, time.Since(w.origin)
	// An armed timer is left alone: check moves it, which is far rarer than Wait.
	if w.timer == nil {
		w.timer = time.AfterFunc(w.limit, w.check)
	} else if !w.armed {
		w.timer.Reset(w.limit)
	}
	w.armed = true
}

// Heard records that bytes arrived.
func (w *Watchdog) Heard() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastHeard = time.Since(w.origin)
}

// Pause stops measuring until the next Wait.
func (w *Watchdog) Pause() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = false
}

// Stop releases the timer.
func (w *Watchdog) Stop() {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting, w.armed = false, false
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *Watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	left := w.limit - (time.Since(w.origin) - w.lastHeard)
	w.armed = w.waiting && left > 0
	if w.armed {
		w.timer.Reset(left)
	} else if w.waiting {
		w.stalled()
	}
}

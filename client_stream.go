package skyl

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/internal/liveness"
)

// maxPreambleBytes bounds the frames held back before the first content.
const maxPreambleBytes = 128 << 20

var errClosedEarly = fmt.Errorf("the caller closed the stream before its end: %w", context.Canceled)

// Stream starts the model's next turn. It returns once the first content or the end has arrived,
// so that every failure up to then is retried; after that none is. The caller must close the
// stream, which [Events] and [CollectStream] do.
func (c *Client) Stream(ctx context.Context, req *Request) (Stream, error) {
	if err := req.Validate(); err != nil {
		return nil, err
	}
	var s *clientStream
	a, err := c.newCall(OpStream, req.Model, req).run(ctx, func(ctx context.Context, a *attempt) error {
		s = &clientStream{attempt: a}
		return s.open(ctx)
	})
	if err != nil {
		return nil, err
	}
	a.event.FirstContent = clock.Since(a.started)
	a.event.Duration = a.event.FirstContent
	a.runHooks(a.event)
	a.event.Operation, a.event.Health = OpStreamEnd, ""
	return s, nil
}

// A clientStream guards a provider's stream with the client's timeouts, and reports its end.
type clientStream struct {
	attempt  *attempt
	source   Stream
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *liveness.Watchdog

	held  []StreamEvent // read by open and not yet delivered
	event StreamEvent
	ended bool
	err   error
}

// open starts the provider's stream and reads up to its first content.
func (s *clientStream) open(ctx context.Context) (err error) {
	route := s.attempt.route
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.ctx, s.watchdog = liveness.Watch(ctx, s.attempt.call.idleTimeout, func() { s.cancel(errStreamIdle) })
	stopTimeout := func() bool { return false }
	if route.Timeout > 0 {
		stopTimeout = time.AfterFunc(route.Timeout, func() { s.cancel(errAttemptTimeout) }).Stop
	}
	defer func() {
		stopTimeout()
		if err != nil {
			err = s.attempt.explain(s.ctx, err)
			s.release()
		}
	}()

	s.watchdog.Wait()
	source, err := route.Provider.Stream(s.ctx, route.request)
	if err != nil {
		return err
	}
	if source == nil {
		return &Error{Provider: route.name, Message: "the provider returned neither a stream nor an error"}
	}
	s.source = source
	for size := 0; size <= maxPreambleBytes; {
		if err := s.read(); err != nil {
			return err
		}
		event := s.event
		event.Raw = bytes.Clone(event.Raw)
		s.held = append(s.held, event)
		if event.isContent() || event.Type == EventDone {
			return s.ctx.Err() // a timeout that fired a moment ago has doomed the rest
		}
		if event.Type == EventProgress {
			stopTimeout()
		}
		const eventOverhead = 256
		size += eventOverhead + len(event.Raw)
	}
	return &Error{Provider: route.name, Kind: ErrBadOutput, Message: "the stream sent over 128 MiB and no content"}
}

// read sets event to the source's next one.
func (s *clientStream) read() error {
	s.watchdog.Wait()
	more := s.source.Next()
	s.watchdog.Pause()
	if more {
		s.event = s.source.Event()
		return nil
	}
	if err := s.source.Err(); err != nil {
		return err
	}
	return truncated(s.attempt.route.name)
}

func (s *clientStream) Next() bool {
	if s.ended {
		return false
	}
	if len(s.held) > 0 {
		s.event, s.held = s.held[0], s.held[1:]
	} else if err := s.read(); err != nil {
		s.err = s.attempt.explain(s.ctx, err)
		s.attempt.event.Health = s.attempt.route.breaker.broke(s.err)
		s.end(s.err)
		return false
	}
	if s.event.Type == EventDone {
		s.event.Raw = bytes.Clone(s.event.Raw) // it outlives the source
		if s.event.Response != nil {
			s.attempt.answered(s.event.Response)
		} else if s.event.Usage != nil {
			s.attempt.event.Usage = *s.event.Usage
		}
		s.end(nil)
	}
	return true
}

func (s *clientStream) Event() StreamEvent { return s.event }
func (s *clientStream) Err() error         { return s.err }

func (s *clientStream) Close() error {
	if !s.ended {
		s.end(errClosedEarly)
	}
	return nil
}

func (s *clientStream) end(err error) {
	s.ended, s.held = true, nil
	s.release()
	s.attempt.finish(err)
	s.attempt.call.end(s.attempt.response, err)
}

func (s *clientStream) release() {
	s.watchdog.Stop()
	// Closing comes first: a cancelled request gives up its connection.
	if s.source != nil {
		_ = s.source.Close() // the turn's outcome is already known
	}
	s.cancel(nil)
}

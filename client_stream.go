package skyl

import (
	"context"
	"fmt"
	"slices"
)

var errClosedEarly = fmt.Errorf("the caller closed the stream before its end: %w", context.Canceled)

// Stream starts the model's next turn. It returns once the first content or the end has arrived,
// so that every failure up to then is retried; after that none is, except through
// [WithStreamRestarts]. The caller must close the stream, which [Events] and [CollectStream] do.
func (c *Client) Stream(ctx context.Context, req *Request) (Stream, error) {
	call, err := c.newRequestCall(ctx, OpStream, req, openStream)
	if err != nil {
		return nil, err
	}
	s := &clientStream{ctx: call.begin(ctx), call: call}
	if err := s.open(nil); err != nil {
		return nil, err
	}
	return s, nil
}

// A clientStream delivers the stream of a call's successful attempt, and reports its end.
type clientStream struct {
	ctx    context.Context // the call's
	call   *call
	flight *flight
	source *guardedStream
	ended  bool
	err    error
}

// open runs the call up to a first content. broken is the stream that it replaces, or nil.
func (s *clientStream) open(broken *flight) error {
	f, err := s.call.run(s.ctx, broken)
	if err != nil {
		return err
	}
	s.call.announceFirstContent(f)
	s.flight, s.source = f, f.result.stream
	return nil
}

func (s *clientStream) Next() bool {
	if s.ended {
		return false
	}
	if err := s.source.next(); err != nil {
		broken := s.source.fail(err)
		if s.mayRestart(broken.err) {
			return s.restart(broken)
		}
		s.err = broken.err
		s.end(broken)
		return false
	}
	if s.source.event.Type == EventDone {
		s.end(s.source.finish())
	}
	return true
}

func (s *clientStream) mayRestart(err error) bool {
	c := s.call
	curable := isRetryable(err) || failsOver(err) && len(c.routes) > 1
	return curable && c.restarts < c.maxRestarts && s.ctx.Err() == nil
}

// restart announces itself only once it has content, so a reader whose restart fails keeps what it has.
func (s *clientStream) restart(broken result) bool {
	s.ended = true // unless it opens, whatever panics
	s.flight.endStream(broken)
	s.call.restarts++
	s.call.hedge = hedgeUnpaid
	if s.err = s.open(s.flight); s.err != nil {
		return false
	}
	s.ended, s.source.event = false, StreamEvent{Type: EventRestart}
	return true
}

func (s *clientStream) Event() StreamEvent { return s.source.event }
func (s *clientStream) Err() error         { return s.err }

func (s *clientStream) Close() error {
	if !s.ended {
		s.end(s.source.abandon(errClosedEarly))
	}
	return nil
}

func (s *clientStream) end(r result) {
	s.ended = true
	s.flight.endStream(r)
	s.call.record(s.flight, step{})
	s.call.end(r.response, r.err)
}

func (s *clientStream) report() Report {
	report := s.call.report()
	if !s.ended {
		report.Attempts = append(slices.Clip(report.Attempts), s.flight.summary())
	}
	return report
}

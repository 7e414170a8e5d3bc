package skyl

import (
	"context"
	"fmt"
	"slices"
)

var errClosedEarly = fmt.Errorf("the caller closed the stream before its end: %w", context.Canceled)

// Stream starts the model's next turn. It returns once the first content or the end has arrived,
// so that every failure up to then is retried; after that none is. The caller must close the
// stream, which [Events] and [CollectStream] do.
func (c *Client) Stream(ctx context.Context, req *Request) (Stream, error) {
	call, err := c.newRequestCall(ctx, OpStream, req, openStream)
	if err != nil {
		return nil, err
	}
	f, err := call.run(call.begin(ctx))
	if err != nil {
		return nil, err
	}
	call.announceFirstContent(f)
	return &clientStream{call: call, flight: f, source: f.result.stream}, nil
}

// A clientStream delivers the stream of a call's successful attempt, and reports its end.
type clientStream struct {
	call   *call
	flight *flight
	source *guardedStream
	ended  bool
	err    error
}

func (s *clientStream) Next() bool {
	if s.ended {
		return false
	}
	if err := s.source.next(); err != nil {
		broken := s.source.fail(err)
		s.err = broken.err
		s.end(broken)
		return false
	}
	if s.source.event.Type == EventDone {
		s.end(s.source.finish())
	}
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

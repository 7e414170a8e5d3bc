package providertest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl"
)

// A recording is the healthy server's answer, and what the provider made of it.
type recording struct {
	header   http.Header
	body     []byte
	response *skyl.Response
}

func (f faults) record(ctx context.Context, m mode) (*recording, error) {
	var recorded atomic.Pointer[recording]
	p, stop := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		f.Handler.ServeHTTP(answer, r)
		recorded.Store(&recording{header: answer.Header(), body: answer.Body.Bytes()})
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes()) // the provider reports a failure
	}))
	defer stop()
	resp, err := m.call(ctx, p, f.request())
	if err != nil {
		return nil, fmt.Errorf("with no fault: %w", err)
	}
	whole := recorded.Load()
	if whole == nil {
		return nil, errors.New("the provider answered without asking its server")
	}
	whole.response = resp
	return whole, nil
}

// send writes the first n bytes of the answer. Unless its length is declared, they end cleanly.
func (r *recording) send(w http.ResponseWriter, n int, declareLength bool) {
	maps.Copy(w.Header(), r.header)
	w.Header().Del("Content-Length")
	if declareLength {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	_, _ = w.Write(r.body[:n]) // the provider may have hung up
	_ = http.NewResponseController(w).Flush()
}

// cuts returns places to end body: spread evenly, and after each server-sent event. Other framings
// get every byte of a short body, so that their boundaries are among them.
func cuts(body []byte, m mode) []int {
	stride := len(body)/20 + 1
	if m == streamed && !bytes.Contains(body, []byte("data:")) {
		stride = len(body)/2000 + 1
	}
	var places []int
	for n := range body {
		if n%stride == 0 || bytes.HasSuffix(body[:n], []byte("\n\n")) || bytes.HasSuffix(body[:n], []byte("\r\n\r\n")) {
			places = append(places, n)
		}
	}
	return places
}

func (f faults) truncation(ctx context.Context, m mode) error {
	whole, err := f.record(ctx, m)
	if err != nil {
		return err
	}
	var cut atomic.Int64
	p, stop := f.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		whole.send(w, int(cut.Load()), m == plain)
	}))
	defer stop()
	for _, n := range cuts(whole.body, m) {
		cut.Store(int64(n))
		resp, err := m.call(ctx, p, f.request())
		// What follows the stop reason, such as the usage, may be optional.
		if err == nil && resp.Text() == whole.response.Text() && resp.StopReason == whole.response.StopReason {
			continue
		}
		if e, ok := errors.AsType[*skyl.Error](err); !ok || !e.Retryable() {
			return fmt.Errorf("the first %d of %d bytes gave %s", n, len(whole.body), describe(err))
		}
	}
	return nil
}

// stall returns a handler that calls begin and then sends no more, and a channel that tells when
// the client has hung up.
func stall(begin func(http.ResponseWriter)) (http.HandlerFunc, <-chan struct{}) {
	gone := make(chan struct{}, 1)
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server watch the connection
		begin(w)
		<-r.Context().Done()
		select {
		case gone <- struct{}{}:
		default:
		}
	}, gone
}

func (f faults) cancellation(ctx context.Context, m mode) error {
	whole, err := f.record(ctx, m)
	if err != nil {
		return err
	}
	for _, when := range []string{"before the headers", "in the body"} {
		callCtx, cancel := context.WithCancel(ctx)
		handler, _ := stall(func(w http.ResponseWriter) {
			if when == "in the body" {
				whole.send(w, len(whole.body)/3, false)
			}
			time.AfterFunc(20*time.Millisecond, cancel) // by when the provider is most likely waiting
		})
		p, stop := f.serve(handler)
		release := context.AfterFunc(ctx, stop) // frees a provider that ignores its context
		_, err := m.call(callCtx, p, f.request())
		if cancel(); release() {
			stop()
		}
		if e, ok := errors.AsType[*skyl.Error](err); !errors.Is(err, context.Canceled) || ok && e.Retryable() {
			return fmt.Errorf("cancelling %s gave %s", when, describe(err))
		}
	}
	return nil
}

func (f faults) earlyClose(ctx context.Context) error {
	whole, err := f.record(ctx, streamed)
	if err != nil {
		return err
	}
	handler, gone := stall(func(w http.ResponseWriter) { whole.send(w, len(whole.body), false) })
	p, stop := f.serve(handler)
	defer stop()
	defer context.AfterFunc(ctx, stop)()
	s, err := p.Stream(context.WithoutCancel(ctx), f.request()) // so that only Close can hang up
	if err != nil {
		return err
	}
	delivered := s.Next()
	s.Close()
	if !delivered {
		return fmt.Errorf("the stream had no event and %s", describe(s.Err()))
	}
	select {
	case <-gone:
		return ctx.Err()
	case <-ctx.Done():
		return errors.New("the connection stayed open")
	}
}

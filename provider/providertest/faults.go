package providertest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skyl-go/skyl"
)

func faultChecks(server Server) []check {
	f := faults{server}
	return []check{
		{"status", "an HTTP failure is a *skyl.Error with its kind, its status and the provider's name", inBothModes(f.status)},
		{"protocol-errors", "the protocol's own errors are classified, also inside a stream", f.protocolErrors},
		{"wait-hint", "Retry-After is reported in RetryAfter, and not waited for", inBothModes(f.waitHint)},
		{"one-attempt", "a provider makes one attempt, and the Client decides on the next", inBothModes(f.oneAttempt)},
		{"dropped-connection", "a connection that is dropped is ErrConnection", inBothModes(f.droppedConnection)},
		{"malformed-answer", "a 200 that holds no answer is an error", inBothModes(f.malformedAnswer)},
		{"truncation", "a body that ends early is a retryable error, never a shorter answer", inBothModes(f.truncation)},
		{"cancellation", "a call ends with its context, and with that context's error, which is not retryable", inBothModes(f.cancellation)},
		{"early-close", "closing a stream before its end releases the connection", f.earlyClose},
		{"secret-key", "neither an error nor a printed provider holds the key, even if the server echoes it", inBothModes(f.secretKey)},
		{"redirect", "the key does not follow a redirect to another origin", inBothModes(f.redirect)},
		{"request-unchanged", "a provider never changes the request", inBothModes(f.requestUnchanged)},
	}
}

type faults struct{ Server }

func (f faults) request() *skyl.Request { return question(f.Model, capitalQuestion) }

// serve returns a provider whose server is handler, until stop is called.
func (f faults) serve(handler http.Handler) (p skyl.Provider, stop func()) {
	server := httptest.NewServer(handler)
	return f.New(server.URL, f.Key), func() {
		server.CloseClientConnections()
		server.Close()
	}
}

// failure makes one call to handler, and returns its error's details if it is of that kind.
func (f faults) failure(ctx context.Context, m mode, handler http.Handler, kind error) (*skyl.Error, error) {
	p, stop := f.serve(handler)
	defer stop()
	_, err := m.call(ctx, p, f.request())
	return classified(p, err, kind)
}

// failWith answers with the message in both of the places that hosts put one.
func failWith(status int, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"message":%q,"error":{"message":%[1]q}}`, message)
	}
}

func answerWith(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

const proxyPage = "<html><body>A proxy wrote this page.</body></html>"

func (f faults) status(ctx context.Context, m mode) error {
	for _, c := range []struct {
		status    int
		kind      error
		retryable bool
	}{
		{400, skyl.ErrBadRequest, false}, {401, skyl.ErrAuth, false}, {403, skyl.ErrAuth, false}, {404, skyl.ErrNotFound, false},
		{429, skyl.ErrRateLimit, true}, {500, skyl.ErrServer, true}, {502, skyl.ErrServer, true}, {503, skyl.ErrServer, true},
	} {
		for _, handler := range []http.Handler{failWith(c.status, "It failed."), answerWith(c.status, "text/html", proxyPage)} {
			e, err := f.failure(ctx, m, handler, c.kind)
			if err != nil {
				return fmt.Errorf("HTTP %d: %w", c.status, err)
			}
			if e.StatusCode != c.status || e.Retryable() != c.retryable {
				return fmt.Errorf("HTTP %d gave StatusCode %d and Retryable() %t", c.status, e.StatusCode, e.Retryable())
			}
		}
	}
	return nil
}

// protocolErrors streams, since only a stream can show every failure.
func (f faults) protocolErrors(ctx context.Context) error {
	p, stop := f.serve(f.Handler)
	defer stop()
	for _, model := range slices.Sorted(maps.Keys(f.Failures)) {
		_, err := streamed.call(ctx, p, question(model, capitalQuestion))
		if _, err := classified(p, err, f.Failures[model]); err != nil {
			return fmt.Errorf("model %s: %w", model, err)
		}
	}
	return nil
}

func (f faults) waitHint(ctx context.Context, m mode) error {
	const hint = time.Hour // beyond the Client's cap, which is not the provider's to apply
	for _, value := range []string{"3600", time.Now().Add(hint).UTC().Format(http.TimeFormat)} {
		for status, kind := range map[int]error{429: skyl.ErrRateLimit, 503: skyl.ErrServer} {
			e, err := f.failure(ctx, m, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Retry-After", value)
				failWith(status, "Come back later.")(w, r)
			}), kind)
			if err != nil {
				return err
			}
			if (e.RetryAfter - hint).Abs() > time.Minute {
				return fmt.Errorf("HTTP %d with Retry-After: %s gave RetryAfter %v, want %v", status, value, e.RetryAfter, hint)
			}
		}
	}
	return nil
}

func (f faults) oneAttempt(ctx context.Context, m mode) error {
	for name, fault := range map[string]http.HandlerFunc{
		"HTTP 429": failWith(429, "Slow down."), "HTTP 500": failWith(500, "It failed."), "a dropped connection": drop,
	} {
		var requests atomic.Int32
		p, stop := f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			fault(w, r)
		}))
		_, _ = m.call(ctx, p, f.request()) // other checks judge the error
		stop()
		if n := requests.Load(); n != 1 {
			return fmt.Errorf("%d requests arrived with %s", n, name)
		}
	}
	return nil
}

func (f faults) droppedConnection(ctx context.Context, m mode) error {
	_, err := f.failure(ctx, m, http.HandlerFunc(drop), skyl.ErrConnection)
	return err
}

func (f faults) malformedAnswer(ctx context.Context, m mode) error {
	for _, c := range [][2]string{
		{"text/html", proxyPage}, {"application/json", ""}, {"application/json", "{}"}, {"text/event-stream", "data: {\"a\n\n"},
	} {
		p, stop := f.serve(answerWith(http.StatusOK, c[0], c[1]))
		_, err := m.call(ctx, p, f.request())
		stop()
		if e, ok := errors.AsType[*skyl.Error](err); !ok || e.Kind == nil {
			return fmt.Errorf("the body %q gave %s, want a *skyl.Error with a kind", c[1], describe(err))
		}
	}
	return nil
}

func describe(err error) string {
	if err == nil {
		return "no error"
	}
	return fmt.Sprintf("the error %q", err.Error())
}

func (f faults) secretKey(ctx context.Context, m mode) error {
	for _, status := range []int{http.StatusUnauthorized, http.StatusInternalServerError, http.StatusOK} {
		p, stop := f.serve(failWith(status, "The key "+f.Key+" is not known."))
		_, err := m.call(ctx, p, f.request())
		stop()
		e, _ := errors.AsType[*skyl.Error](err)
		if strings.Contains(fmt.Sprintf("%v %+[1]v %#v", err, e), f.Key) {
			return fmt.Errorf("the error for HTTP %d holds the key", status)
		}
		if strings.Contains(fmt.Sprintf("%v %+[1]v %#[1]v", p), f.Key) {
			return errors.New("printing the provider shows the key")
		}
	}
	return nil
}

func (f faults) redirect(ctx context.Context, m mode) error {
	var leaked atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(fmt.Sprint(r.URL, r.Header), f.Key) {
			leaked.Store(true)
		}
		failWith(http.StatusNotFound, "Nothing is here.")(w, r)
	}))
	defer elsewhere.Close()
	p, stop := f.serve(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer stop()
	_, _ = m.call(ctx, p, f.request()) // it may follow or fail
	if leaked.Load() {
		return errors.New("a server on another port was sent the key")
	}
	return nil
}

// requestUnchanged sends a history that invites mending in place: foreign reasoning, an id that
// most hosts refuse, and results out of order.
func (f faults) requestUnchanged(ctx context.Context, m mode) error {
	req := f.request()
	req.System, req.Tools, req.ProviderOptions = "Be brief.", []skyl.Tool{weatherTool()}, map[string]any{"metadata": map[string]any{"a": nil}}
	req.Messages = foreignHistory()
	p, stop := f.serve(failWith(http.StatusInternalServerError, "It failed."))
	defer stop()
	_, err := m.call(ctx, p, req)
	if _, fromProvider := errors.AsType[*skyl.Error](err); fromProvider {
		return nil
	}
	return err
}

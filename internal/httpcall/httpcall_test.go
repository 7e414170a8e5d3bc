package httpcall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/skyl-go/skyl"
)

const key = "sk-very/secret+key"

func serve(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func keyed(baseURL string) Config {
	config := Config{Name: "p", BaseURL: baseURL}
	config.SetKey(key)
	return config
}

func post(t *testing.T, endpoint *Endpoint, path string) (string, error) {
	t.Helper()
	reply, err := endpoint.Send(t.Context(), Request{Path: path, Body: []byte("{}")})
	if err != nil {
		return "", err
	}
	body, err := reply.ReadAll(t.Context())
	return string(body), err
}

func TestPathAndQueryJoinTheBaseURL(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	got, err := post(t, New(keyed(base+"/v1/?api-version=1")), "/model/"+url.PathEscape("a/b?c")+"?alt=sse")
	if want := "/v1/model/a%2Fb%3Fc?api-version=1&alt=sse"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestKeyIsAskedForOnEveryAttempt(t *testing.T) {
	calls := 0
	endpoint := New(Config{
		BaseURL: serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Authorization")) }),
		Key: func(context.Context) (string, error) {
			calls++
			return "key" + strconv.Itoa(calls) + "\r\n", nil
		},
	})
	for _, want := range []string{"Bearer key1", "Bearer key2"} {
		if got, err := post(t, endpoint, "/"); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestBadSettingsFailBeforeSending(t *testing.T) {
	base := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	broken := func(key string, err error) Config {
		return Config{BaseURL: base, Key: func(context.Context) (string, error) { return key, err }}
	}
	for want, c := range map[string]struct {
		config Config
		kind   error
	}{
		"no base URL":     {Config{}, skyl.ErrBadRequest},
		"not of the form": {Config{BaseURL: strings.TrimPrefix(base, "http://")}, skyl.ErrBadRequest},
		"line break":      {broken("a\nb", nil), skyl.ErrAuth},
		"vault is sealed": {broken("", errors.New("vault is sealed")), skyl.ErrAuth},
	} {
		if _, err := post(t, New(c.config), "/"); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEchoedSecretsAreRedacted(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent := r.Header.Get("Authorization")
		w.Header().Set("X-Request-Id", sent)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"code":%q,"message":"%s %s %s %s"}}`,
			sent, strings.ReplaceAll(sent, "/", `\/`), url.QueryEscape(sent), r.Header.Get("X-Proxy-Token"), r.URL.RawQuery)
	})
	config := keyed(base + "?key=query-secret")
	config.SetHeader("X-Proxy-Token", "header-secret")
	endpoint := New(config)
	_, err := post(t, endpoint, "/")
	e, _ := errors.AsType[*skyl.Error](err)
	if printed := fmt.Sprintf("%v %+v %#v %+v %#v", err, *e, *e, endpoint, *endpoint); strings.Contains(printed, "secret") || !errors.Is(err, skyl.ErrAuth) {
		t.Errorf("got %s", printed)
	}
}

func TestRedirectsStayWithinTheOrigin(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request reached another origin") })
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(w, r, other, http.StatusTemporaryRedirect)
		case "/as-get":
			http.Redirect(w, r, "/here", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusPermanentRedirect)
		default:
			_, _ = io.Copy(w, r.Body)
		}
	})
	for _, client := range []*http.Client{nil, {}} {
		config := keyed(base)
		config.HTTPClient = client
		if got, err := post(t, New(config), "/moved"); err != nil || got != "{}" {
			t.Errorf("got %q, %v", got, err)
		}
		for _, path := range []string{"/away", "/as-get", "/loop"} {
			if _, err := post(t, New(config), path); !errors.Is(err, skyl.ErrNotFound) || !strings.Contains(err.Error(), "redirects") {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

func TestBodyPastTheLimitIsRefused(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/declared" {
			w.Header().Set("Content-Length", strconv.Itoa(MaxBodyBytes+1))
		}
		for chunk := make([]byte, 1<<20); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	for _, path := range []string{"/declared", "/endless"} {
		if _, err := post(t, New(keyed(base)), path); !errors.Is(err, skyl.ErrBadOutput) || !strings.Contains(err.Error(), "128 MiB") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestCutBodyIsTransient(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
	})
	if _, err := post(t, New(keyed(base)), "/"); !errors.Is(err, skyl.ErrConnection) {
		t.Errorf("got %v", err)
	}
}

func TestUntrustedCertificateIsNotRetryable(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := post(t, New(keyed(server.URL)), "/")
	if e, ok := errors.AsType[*skyl.Error](err); !ok || e.Retryable() || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}

func TestConcurrentCallersReuseConnections(t *testing.T) {
	const callers, rounds = 200, 3
	var dials atomic.Int32
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, "{}")
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			dials.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	endpoint := New(keyed(server.URL))
	for range rounds {
		var calls sync.WaitGroup
		arrived.Add(callers)
		for range callers {
			calls.Go(func() {
				if _, err := post(t, endpoint, "/"); err != nil {
					t.Error(err)
					arrived.Done()
				}
			})
		}
		calls.Wait()
	}
	if dials.Load() != callers {
		t.Errorf("%d rounds of %d callers dialled %d times", rounds, callers, dials.Load())
	}
}

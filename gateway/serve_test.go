package gateway_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/skyl-go/skyl/gateway"
	"github.com/skyl-go/skyl/sandbox"
)

// listen serves g on loopback until stop is called.
func listen(t testing.TB, g *gateway.Gateway) (addr string, stop func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- g.Serve(ctx, listener) }()
	t.Cleanup(func() {
		if stop(); <-done != nil {
			t.Error("Serve failed")
		}
	})
	return listener.Addr().String(), stop
}

// dial sends the head of a request, and as much of its body as is given.
func dial(t testing.TB, addr string, length int, body string) net.Conn {
	conn := must(net.Dial("tcp", addr))
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: skyl\r\nConnection: close\r\nX-Api-Key: %s\r\nContent-Length: %d\r\n\r\n%s", chatRoute, clientKey, length, body)
	return conn
}

func wantOn(t *testing.T, conn io.Reader, text string) {
	t.Helper()
	if got, _ := io.ReadAll(conn); !bytes.Contains(got, []byte(text)) {
		t.Errorf("got %.500q, want %q", got, text)
	}
}

func TestLargeSlowAndStalledCallers(t *testing.T) {
	g, upstream := onSandbox(t, "server: {client_timeout: 300ms}")
	addr, _ := listen(t, g)
	wantOn(t, dial(t, addr, 32<<20+1, "{"), "413")
	chunked := request(chatRoute, strings.Repeat(" ", 32<<20+1))
	chunked.ContentLength = -1
	answer := httptest.NewRecorder()
	g.ServeHTTP(answer, chunked)
	want(t, answer, 413, "32 MiB")

	slowBody, noHeaders := dial(t, addr, 100, "{"), must(net.Dial("tcp", addr))
	t.Cleanup(func() { _ = noHeaders.Close() })
	upstream.Script(sandbox.Step{Delay: time.Second}) // a provider may take longer than a caller
	body := hello("chat", "gemini/m", "")
	wantOn(t, dial(t, addr, len(body), body), "skyl sandbox")
	wantOn(t, slowBody, "408")
	wantOn(t, noHeaders, "")

	upstream.Script(sandbox.Reply(strings.Repeat(strings.Repeat("x", 1<<20)+" ", 24)))
	body = hello("chat", "gemini/m", `,"stream":true`)
	deaf := dial(t, addr, len(body), body)
	for !strings.Contains(send(g, "/metrics", "").Body.String(), `status_code="200",http_route="/v1/chat/completions",skyl_key="default"} 2`) {
		time.Sleep(50 * time.Millisecond)
	}
	if got, _ := io.ReadAll(deaf); bytes.Contains(got, []byte("[DONE]")) {
		t.Error("the stream of a caller that did not read was kept")
	}
}

func TestDraining(t *testing.T) {
	g, upstream := onSandbox(t, "server: {drain_timeout: 3s}")
	addr, stop := listen(t, g)
	upstream.Script(sandbox.Step{Delay: 300 * time.Millisecond}, sandbox.Fail(sandbox.FaultStreamStall), sandbox.Fail(sandbox.FaultHang))
	var callers []net.Conn
	for _, more := range []string{"", `,"stream":true`, ""} {
		body := hello("chat", "chat/m", more)
		for callers = append(callers, dial(t, addr, len(body), body)); upstream.Stats().Requests < len(callers); {
			time.Sleep(time.Millisecond)
		}
	}
	for stop(); send(g, "/readyz", "").Code == http.StatusOK; {
		time.Sleep(time.Millisecond)
	}
	wantOn(t, callers[0], "skyl sandbox")
	want(t, send(g, "/healthz", ""), 200)
	want(t, send(g, chatRoute, hello("chat", "chat/m", "")), 503, "!X-Should-Retry")
	wantOn(t, callers[1], `data: {"error":{"message":"the gateway is shutting down"`)
	wantOn(t, callers[2], "503")
}

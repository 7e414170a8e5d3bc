package gateway_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skyl-go/skyl/sandbox"
)

func TestAnAliasSharesConversationsByWeight(t *testing.T) {
	g, _ := onSandbox(t, "models: {shared: {pool: {messages/m: 3, chat/m: 1}, fallbacks: gemini/m}}")
	const conversations = 400
	answeredBy := map[string]int{}
	for i := range conversations {
		ask := func() string {
			return send(g, chatRoute, saying("shared", fmt.Sprint("Topic ", i))).Header().Get("Skyl-Provider")
		}
		home := ask()
		if answeredBy[home]++; ask() != home {
			t.Fatalf("conversation %d left %s", i, home)
		}
	}
	if n := answeredBy["chat"]; n < 70 || n > 130 || n+answeredBy["messages"] != conversations {
		t.Errorf("the answers came from %v", answeredBy)
	}
}

func TestAnAliasHedgesAStreamAndExportsHealth(t *testing.T) {
	for _, dialect := range dialects {
		synctest.Test(t, func(t *testing.T) {
			g, upstream := onSandbox(t, "models: {quick: {pool: {messages/m: 1}, fallbacks: [chat/m], hedging: 0.05}}")
			body := hello(dialect, "quick", `,"stream":true`)
			for range 10 {
				want(t, send(g, routes[dialect], body), 200, "Skyl-Provider:[messages]")
			}
			upstream.Script(sandbox.Fail(sandbox.FaultHang))
			began := time.Now()
			want(t, send(g, routes[dialect], body), 200, "Skyl-Provider:[chat]", "Skyl-Attempts:[2]", "Hello")
			if took := time.Since(began); took > time.Second {
				t.Errorf("%s: the answer took %v", dialect, took)
			}
			want(t, send(g, "/metrics", ""), 200, `skyl_client_target_skipped{`, `skyl_client_hedges_total{`)
		})
	}
}

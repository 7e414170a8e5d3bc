package interop_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/skyl-go/skyl/gateway"
	"github.com/skyl-go/skyl/internal/testenv"
	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/interop/peers"
	"github.com/skyl-go/skyl/sandbox"
)

var gatewayClients = []peers.Peer{peers.OpenAIChat, peers.OpenAIResponses, peers.Anthropic}

// gatewayTo starts a gateway with a provider for each protocol of the host at url.
func gatewayTo(t *testing.T, url, key string) peers.Host {
	t.Setenv("UPSTREAM_KEY", key)
	config := filepath.Join(t.TempDir(), "skyl.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, `version: 1
retry: {base_delay: 1ms}
providers:
  chat: {type: compat, base_url: %[1]s/v1, api_key: {env: UPSTREAM_KEY}}
  responses: {type: openai, base_url: %[1]s/v1, api_key: {env: UPSTREAM_KEY}}
  messages: {type: anthropic, base_url: %[1]s, api_key: {env: UPSTREAM_KEY}}
  gemini: {base_url: %[1]s/v1beta, api_key: {env: UPSTREAM_KEY}}
`, url), 0o600); err != nil {
		t.Fatal(err)
	}
	g := must(gateway.New(gateway.WithConfigFile(config), gateway.WithAuthToken("client-key"), gateway.WithLogger(slog.New(slog.DiscardHandler))))
	server := httptest.NewServer(g)
	t.Cleanup(func() {
		server.Close()
		_ = g.Close()
	})
	return peers.Host{URL: server.URL, Key: "client-key"}
}

func TestTheSDKsUseToolsThroughTheGateway(t *testing.T) {
	signature := regexp.MustCompile(`[A-Za-z0-9+/]{54}==`)
	for _, sdk := range gatewayClients {
		for _, protocol := range workload.Protocols {
			for _, streamed := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s to %s, streamed %t", sdk, protocol, streamed), func(t *testing.T) {
					upstream, _ := newSandbox(t)
					text, err := sdk.Open(gatewayTo(t, upstream.URL, sandbox.Key))(weather(string(protocol)+"/m")).UseTools(t.Context(), streamed)
					wantBothResults(t, text, err)
					seen := upstream.Requests()
					if len(seen) != 2 || seen[1].Protocol != sandbox.Chat && !signature.Match(seen[1].Body) {
						t.Errorf("%d requests, and the last should have its signature: %s", len(seen), seen[len(seen)-1].Body)
					}
				})
			}
		}
	}
}

func TestTheSDKsSeeFailuresThroughTheGateway(t *testing.T) {
	for _, sdk := range gatewayClients {
		upstream, _ := newSandbox(t)
		client := sdk.Open(gatewayTo(t, upstream.URL, sandbox.Key))
		if text, err := client(hello(sdk.Protocol, "gemini/sandbox-stream-truncate")).Stream(t.Context()); text == "" || err == nil {
			t.Errorf("%s: a dead stream came as %q, %v", sdk, text, err)
		}
		_, err := client(hello(sdk.Protocol, "gemini/sandbox-status-503")).Complete(t.Context())
		if attempts := upstream.Stats().Requests - 1; statusOf(err) != 503 || attempts != 4 {
			t.Errorf("%s multiplied skyl's 4 attempts to %d, or lost the status: %v", sdk, attempts, err)
		}
	}
}

func TestTheSDKsReachLlamaCppThroughTheGateway(t *testing.T) {
	host := gatewayTo(t, testenv.Llama(t).URL, testenv.LlamaKey)
	for _, sdk := range gatewayClients {
		for _, provider := range []string{"chat", "responses", "messages"} {
			req := hello(sdk.Protocol, provider+"/"+testenv.LlamaModel)
			req.MaxTokens = 32
			call := sdk.Open(host)(req)
			for _, ask := range []func(context.Context) (string, error){call.Complete, call.Stream} {
				if text, err := ask(t.Context()); text == "" || err != nil {
					t.Errorf("%s to %s: %q, %v", sdk, provider, text, err)
				}
			}
		}
	}
	o := peers.NewOpenAI(host)
	if len(must(o.Embeddings.New(t.Context(), embedHello("chat/"+testenv.LlamaModel))).Data[0].Embedding) == 0 {
		t.Error("no vector")
	}
}

func TestTheSDKsListAndCountThroughTheGateway(t *testing.T) {
	upstream, _ := newSandbox(t)
	host := gatewayTo(t, upstream.URL, sandbox.Key)
	ctx, o, a := t.Context(), peers.NewOpenAI(host), peers.NewAnthropic(host)
	models, same := must(o.Models.List(ctx)).Data, must(a.Models.List(ctx, anthropic.ModelListParams{})).Data
	if tokens := must(a.Messages.CountTokens(ctx, countHello("gemini/m"))).InputTokens; len(models) == 0 || len(same) != len(models) || tokens == 0 {
		t.Errorf("%d and %d models, %d tokens", len(models), len(same), tokens)
	}
}

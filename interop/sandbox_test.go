package interop_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"google.golang.org/genai"

	"github.com/skyl-go/skyl/interop/peers"
)

func statusOf(err error) int {
	if e, ok := errors.AsType[*openai.Error](err); ok {
		return e.StatusCode
	}
	if e, ok := errors.AsType[*anthropic.Error](err); ok {
		return e.StatusCode
	}
	e, _ := errors.AsType[genai.APIError](err)
	return e.Code
}

func TestTheSDKsAreClientsOfTheSandbox(t *testing.T) {
	for _, sdk := range peers.Vendors {
		t.Run(sdk.String(), func(t *testing.T) {
			_, host := newSandbox(t)
			client := sdk.Open(host)
			call := client(hello(sdk.Protocol, ""))
			if whole, streamed := must(call.Complete(t.Context())), must(call.Stream(t.Context())); whole != streamed || !strings.Contains(whole, "capital of France") {
				t.Errorf("whole %q, streamed %q", whole, streamed)
			}
			for _, status := range []int{400, 404, 429, 503} {
				if _, err := client(hello(sdk.Protocol, fmt.Sprint("sandbox-status-", status))).Complete(t.Context()); statusOf(err) != status {
					t.Errorf("%d came as %v", status, err)
				}
			}
			if text, err := client(hello(sdk.Protocol, "sandbox-stream-error")).Stream(t.Context()); text == "" || err == nil {
				t.Errorf("an error in a stream came as %q, %v", text, err)
			}
		})
	}
}

func TestTheSDKsListCountAndEmbedOnTheSandbox(t *testing.T) {
	_, host := newSandbox(t)
	ctx, o, a, g := t.Context(), peers.NewOpenAI(host), peers.NewAnthropic(host), peers.NewGenAI(host)
	for name, n := range map[string]int{
		"openai models":    len(must(o.Models.List(ctx)).Data),
		"anthropic models": len(must(a.Models.List(ctx, anthropic.ModelListParams{})).Data),
		"gemini models":    len(must(g.Models.List(ctx, nil)).Items),
		"anthropic tokens": int(must(a.Messages.CountTokens(ctx, countHello("m"))).InputTokens),
		"gemini tokens":    int(must(g.Models.CountTokens(ctx, "m", genai.Text("Hello."), nil)).TotalTokens),
		"openai vector":    len(must(o.Embeddings.New(ctx, embedHello("e"))).Data[0].Embedding),
		"gemini vector":    len(must(g.Models.EmbedContent(ctx, "e", genai.Text("Hello."), nil)).Embeddings[0].Values),
	} {
		if n == 0 {
			t.Errorf("no %s", name)
		}
	}
}

func countHello(model string) anthropic.MessageCountTokensParams {
	return anthropic.MessageCountTokensParams{Model: model, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hello."))}}
}

func embedHello(model string) openai.EmbeddingNewParams {
	return openai.EmbeddingNewParams{Model: model, Input: openai.EmbeddingNewParamsInputUnion{OfString: openai.String("Hello.")}}
}

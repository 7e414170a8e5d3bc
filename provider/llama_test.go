package provider_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/testenv"
	"github.com/skyl-go/skyl/internal/wiretest"
)

func TestAgainstLlamaCpp(t *testing.T) {
	server := testenv.StoppedLlama(t)
	hello := func() *skyl.Request {
		req := wiretest.Hello(testenv.LlamaModel)
		req.MaxTokens, req.Temperature = 16, new(0.0)
		return req
	}
	llama := compat("llamacpp")

	t.Run("a call made while it is down succeeds once it is up", func(t *testing.T) {
		failed, result := make(chan error, 1000), make(chan error)
		client := skyl.New(llama.new(server.URL, testenv.LlamaKey, nil), skyl.WithMaxRetries(999), skyl.WithRetryDelay(100*time.Millisecond, 500*time.Millisecond),
			skyl.WithHook(func(_ context.Context, e skyl.HookEvent) { failed <- e.Err }))
		go func() {
			_, err := client.Complete(t.Context(), hello())
			result <- err
		}()
		wiretest.WantError(t, <-failed, skyl.ErrConnection, "")
		server.Start()
		if err := <-result; err != nil {
			t.Fatal(err)
		}
	})

	each(t, []subject{llama, onResponses, onMessages}, func(t *testing.T, s subject) {
		// With retries, since llama.cpp closes a connection after a stream without saying so.
		client := skyl.New(s.new(server.URL, testenv.LlamaKey, nil))
		whole, streamed := must(client.Complete(t.Context(), hello())), must(wiretest.Collect(t, client, hello()))
		if whole.Text() == "" || whole.Text() != streamed.Text() || whole.Usage.InputTokens == 0 || streamed.Usage.OutputTokens == 0 {
			t.Errorf("whole: %q, %+v; streamed: %q, %+v", whole.Text(), whole.Usage, streamed.Text(), streamed.Usage)
		}
		must(client.Complete(t.Context(), wiretest.Continue(t, hello(), streamed)))

		long := hello()
		long.Messages = []skyl.Message{skyl.UserText(strings.Repeat("a long prompt ", 5000))}
		_, err := client.Complete(t.Context(), long)
		wiretest.WantError(t, err, skyl.ErrContextLength, "")
		_, err = skyl.New(s.new(server.URL, "wrong", nil)).Complete(t.Context(), hello())
		wiretest.WantError(t, err, skyl.ErrAuth, "")
	})

	t.Run("schema", func(t *testing.T) {
		type verdict struct{ Good *bool }
		req := hello()
		req.MaxTokens, req.ResponseFormat = 500, &skyl.ResponseFormat{Schema: `{"type":"object","properties":{"good":{"type":"boolean"}},"required":["good"],"additionalProperties":false}`}
		var got verdict
		text := must(wiretest.Collect(t, skyl.New(llama.new(server.URL, testenv.LlamaKey, nil)), req)).Text()
		if err := json.Unmarshal([]byte(text), &got); err != nil || got.Good == nil {
			t.Errorf("%q: %v", text, err)
		}
	})

	each(t, []subject{llama, onResponses}, func(t *testing.T, s subject) {
		client := skyl.New(s.new(server.URL, testenv.LlamaKey, nil))
		vectors := must(client.Embed(t.Context(), &skyl.EmbedRequest{Model: testenv.LlamaModel, Inputs: []string{"one", "two"}})).Vectors
		if len(vectors[0]) == 0 || slices.Equal(vectors[0], vectors[1]) {
			t.Errorf("the vectors are %v", vectors)
		}
		if models := must(client.Models(t.Context())); models[0].ID != testenv.LlamaModel {
			t.Errorf("the models are %v", models)
		}
	})
}

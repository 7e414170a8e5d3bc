// Package workload is the traffic that speed is measured on: requests, and each protocol's answers
// with all the members that real hosts send.
package workload

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/gemini"
	"github.com/skyl-go/skyl/provider/openai"
	"github.com/skyl-go/skyl/sandbox"
)

var words = strings.Fields(`a river runs past the old mill and turns north where farmers once loaded grain onto flat
boats bound for markets in distant towns while children counted herons along muddy banks until evening came with
rain wind smoke from kitchens bells across water and travellers asking about rooms prices roads bridges weather`)

// Deltas returns n pieces of prose. Every tenth has escapes or is not ASCII.
func Deltas(n int) []string {
	random := rand.New(rand.NewPCG(1, 2))
	deltas := make([]string, n)
	for i := range deltas {
		deltas[i] = " " + words[random.IntN(len(words))] + []string{"", "", "s", "ed", "ing", "ly", ",", "."}[random.IntN(8)]
		if i%10 == 9 {
			deltas[i] += []string{"\n\n", ` "so"`, " café", " — 水"}[i/10%4]
		}
	}
	return deltas
}

// Models names a current model for each protocol.
var Models = map[sandbox.Protocol]string{
	sandbox.Chat: "gpt-5.6", sandbox.Responses: "gpt-5.6", sandbox.Messages: "claude-opus-5", sandbox.Gemini: "gemini-3.6-flash",
}

// Small returns a request of one short message.
func Small(protocol sandbox.Protocol) *skyl.Request {
	return &skyl.Request{Model: Models[protocol], MaxTokens: 1024, Messages: []skyl.Message{skyl.UserText("What is the capital of France?")}}
}

// Large returns a request with turns messages of about 500 bytes, and 10 tools whose schemas are maps.
func Large(protocol sandbox.Protocol, turns int) *skyl.Request {
	const wordsPerTurn = 68
	req := &skyl.Request{Model: Models[protocol], MaxTokens: 1024}
	for text := range slices.Chunk(Deltas(turns*wordsPerTurn), wordsPerTurn) {
		message := skyl.UserText
		if (turns-len(req.Messages))%2 == 0 { // so that the user has the last word
			message = skyl.AssistantText
		}
		req.Messages = append(req.Messages, message(strings.Join(text, "")))
	}
	req.Messages[0].Role = skyl.RoleUser
	for i := range 10 {
		req.Tools = append(req.Tools, skyl.Tool{
			Name: fmt.Sprintf("search_%d", i), Description: "Searches one of the archives and returns the best matches.",
			Parameters: map[string]any{
				"type": "object", "required": []string{"query"},
				"properties": map[string]any{
					"query": map[string]any{"type": "string", "description": "What to look for."},
					"limit": map[string]any{"type": "integer", "description": "How many matches to return."},
					"order": map[string]any{"type": "string", "enum": []string{"newest", "best"}},
					"exact": map[string]any{"type": "boolean", "description": "Whether to match whole words."},
				},
			},
		})
	}
	return req
}

// Provider returns the provider that speaks protocol to the host at url, which has no version.
func Provider(protocol sandbox.Protocol, url, key string, client *http.Client) skyl.Provider {
	switch protocol {
	case sandbox.Chat:
		return openai.New(key, openai.WithChatCompletions(), openai.WithBaseURL(url+"/v1"), openai.WithHTTPClient(client))
	case sandbox.Responses:
		return openai.New(key, openai.WithBaseURL(url+"/v1"), openai.WithHTTPClient(client))
	case sandbox.Messages:
		return anthropic.New(key, anthropic.WithBaseURL(url), anthropic.WithHTTPClient(client))
	default:
		return gemini.New(key, gemini.WithBaseURL(url+"/v1beta"), gemini.WithHTTPClient(client))
	}
}

// Protocols are those that have a workload.
var Protocols = []sandbox.Protocol{sandbox.Chat, sandbox.Responses, sandbox.Messages, sandbox.Gemini}

package converse

import (
	"slices"
	"strings"
)

// A family is a group of models that take the same form of request. The zero family takes all that
// Converse offers, and is used for an unknown id.
type family struct {
	prefix   string
	thinking thinkingStyle
	cache    cacheSupport
	// plainResults means that a result has no status, and that no text may share its message.
	plainResults bool
	// noResultDocuments means that a document must stand beside a result, not in it.
	noResultDocuments bool
	// noReasoningInput means that the model refuses its own reasoning in the history.
	noReasoningInput bool
}

type cacheSupport int

const (
	cacheAnywhere cacheSupport = iota
	cachePrompt                // in the system prompt and the messages, with no TTL
	cacheNowhere
)

// families is searched in order.
var families = []family{
	{prefix: "anthropic.claude-v2", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "anthropic.claude-instant", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "anthropic.claude-3-haiku", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "anthropic.claude-3-sonnet", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "anthropic.claude-3-opus", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "anthropic.", thinking: thinkingClaude},
	{prefix: "amazon.nova-micro", thinking: thinkingNone, cache: cachePrompt, noResultDocuments: true},
	{prefix: "amazon.nova-lite", thinking: thinkingNone, cache: cachePrompt, noResultDocuments: true},
	{prefix: "amazon.nova-pro", thinking: thinkingNone, cache: cachePrompt, noResultDocuments: true},
	{prefix: "amazon.nova-premier", thinking: thinkingNone, cache: cachePrompt, noResultDocuments: true},
	{prefix: "amazon.nova", thinking: thinkingNova, cache: cachePrompt, noResultDocuments: true},
	{prefix: "amazon.titan", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "openai.gpt-oss", thinking: thinkingEffort, cache: cacheNowhere},
	{prefix: "qwen.", thinking: thinkingSwitch, cache: cacheNowhere},
	{prefix: "deepseek.r1", thinking: thinkingNone, cache: cacheNowhere, noReasoningInput: true},
	{prefix: "deepseek.", thinking: thinkingSwitch, cache: cacheNowhere},
	{prefix: "meta.", thinking: thinkingNone, cache: cacheNowhere, plainResults: true},
	{prefix: "mistral.", thinking: thinkingNone, cache: cacheNowhere, plainResults: true},
	{prefix: "cohere.", thinking: thinkingNone, cache: cacheNowhere, plainResults: true},
	{prefix: "ai21.", thinking: thinkingNone, cache: cacheNowhere, plainResults: true},
	{prefix: "writer.", thinking: thinkingNone, cache: cacheNowhere, plainResults: true},
	{prefix: "moonshot", thinking: thinkingNone, cache: cacheNowhere},
	{prefix: "minimax.", thinking: thinkingNone, cache: cacheNowhere},
}

func familyOf(model string) family {
	id := baseModel(model)
	for _, f := range families {
		if strings.HasPrefix(id, f.prefix) {
			return f
		}
	}
	return family{}
}

// geographies start the ids of cross-region inference profiles.
var geographies = []string{"global", "us", "us-gov", "eu", "apac", "jp", "au", "ca", "in", "kr"}

// baseModel returns maker.model for an id, a profile or an ARN that shows them.
func baseModel(model string) string {
	id := model[strings.LastIndexByte(model, '/')+1:]
	if geography, rest, _ := strings.Cut(id, "."); slices.Contains(geographies, geography) {
		return rest
	}
	return id
}

// makerOf returns who made model, or "" for an id that hides it, such as an application profile's.
func makerOf(model string) string {
	if maker, _, ok := strings.Cut(baseModel(model), "."); ok {
		return maker
	}
	return ""
}

// foundationModel returns the model behind a cross-region profile, and any other id as it is.
func foundationModel(model string) string {
	if makerOf(model) != "" && (!strings.Contains(model, "/") || strings.Contains(model, ":inference-profile/")) {
		return baseModel(model)
	}
	return model
}

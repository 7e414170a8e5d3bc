package skyl

import "context"

// A Provider speaks to one API. Each method makes one attempt, never retries, honours its context
// and reports a failure as an [*Error]. It must be safe for concurrent use and must not change
// the request. Package providertest checks an implementation. This interface never grows.
type Provider interface {
	// Name identifies the provider in errors, hooks and saved histories.
	Name() string
	Complete(context.Context, *Request) (*Response, error)
	Stream(context.Context, *Request) (Stream, error)
	Models(context.Context) ([]ModelInfo, error)
}

// An Embedder is a [Provider] that makes embeddings.
type Embedder interface {
	Embed(context.Context, *EmbedRequest) (*EmbedResponse, error)
}

// An EmbedLimiter is an [Embedder] with a batch limit, at which [Client.Embed] splits its inputs.
type EmbedLimiter interface {
	// EmbedLimit returns the most inputs and tokens in one request for model. Zero is no limit.
	EmbedLimit(model string) (inputs, tokens int)
}

// A TokenCounter is a [Provider] that counts a request's input tokens without running it.
type TokenCounter interface {
	CountTokens(context.Context, *Request) (int, error)
}

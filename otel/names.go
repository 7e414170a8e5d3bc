package otel

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/skyl-go/skyl"
)

const (
	// other is the conventions' word for a value outside a bounded set.
	other        = "_OTHER"
	maxNameBytes = 128
)

// A target is what a call or an attempt asks of whom, in the conventions' words.
type target struct{ operation, provider, model string }

func targetOf(op skyl.Operation, provider, model string) target {
	t := target{operation: string(op), provider: providerName(provider), model: shorten(model)}
	switch op {
	case skyl.OpComplete, skyl.OpStream:
		t.operation = "chat"
	case skyl.OpEmbed:
		t.operation = "embeddings"
	default:
	}
	return t
}

// attributes returns the operation first.
func (t target) attributes() []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		semconv.GenAIOperationNameKey.String(t.operation),
		semconv.GenAIProviderNameKey.String(t.provider),
		semconv.GenAIRequestModel(t.model),
	}
	if t.model == "" {
		return attrs[:2]
	}
	return attrs
}

// conventionalNames has the providers that the conventions spell otherwise than skyl.
var conventionalNames = map[string]string{
	"azure": "azure.ai.openai", "bedrock": "aws.bedrock", "gemini": "gcp.gemini",
	"vertex": "gcp.vertex_ai", "mistral": "mistral_ai", "xai": "x_ai",
}

func providerName(name string) string { return cmp.Or(conventionalNames[name], name) }

// shorten also mends invalid UTF-8, one byte of which would fail a whole export.
func shorten(name string) string {
	return strings.ToValidUTF8(name[:min(len(name), maxNameBytes)], "")
}

// errorTypes is in the order of precedence.
var errorTypes = []struct {
	kind error
	name string
}{
	{skyl.ErrRateLimit, "rate_limit"}, {skyl.ErrServer, "server"}, {skyl.ErrTimeout, "timeout"},
	{skyl.ErrConnection, "connection"}, {skyl.ErrAuth, "auth"}, {skyl.ErrQuota, "quota"},
	{skyl.ErrNotFound, "not_found"}, {skyl.ErrContextLength, "context_length"}, {skyl.ErrBadRequest, "bad_request"},
	{skyl.ErrUnsupported, "unsupported"}, {skyl.ErrRefusal, "refusal"}, {skyl.ErrBadOutput, "bad_output"},
	{skyl.ErrForbidden, "forbidden"}, {context.Canceled, "canceled"}, {context.DeadlineExceeded, "deadline_exceeded"},
}

// errorType names err's kind. A call's error matches every target's kind; the one to act on counts.
func errorType(err error) (name string, details *skyl.Error) {
	details, ok := errors.AsType[*skyl.Error](err)
	if !ok {
		details = &skyl.Error{}
	}
	for _, t := range errorTypes {
		if errors.Is(cmp.Or(details.Kind, err), t.kind) {
			return t.name, details
		}
	}
	return other, details
}

package chat

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/httpcall"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

// Models reads the host's list of models.
func Models(ctx context.Context, endpoint *httpcall.Endpoint) ([]skyl.ModelInfo, error) {
	return wire.ListModels(ctx, endpoint, "/models", DecodeModels)
}

// DecodeModels reads one page of a model list.
func DecodeModels(body []byte) (wire.Page, error) {
	var list struct {
		Object  string           `json:"object"`
		Data    []jsontext.Value `json:"data"`
		HasMore bool             `json:"has_more"`
		LastID  string           `json:"last_id"`
	}
	var target any = &list
	if jsontext.Value(body).Kind() == '[' { // Together sends the bare list
		target = &list.Data
	}
	if err := jsonx.Unmarshal(body, target); err != nil {
		return wire.Page{}, err
	}
	if list.Data == nil && list.Object != "list" { // Ollama's empty list is null
		return wire.Page{}, errors.New("it has no list of models")
	}
	page := wire.Page{Models: make([]skyl.ModelInfo, len(list.Data))}
	for i, raw := range list.Data {
		var entry map[string]any // hosts agree on no member's type but the id's
		if err := jsonx.Unmarshal(raw, &entry); err != nil {
			return wire.Page{}, err
		}
		page.Models[i] = skyl.ModelInfo{
			ID:          first[string](entry, "id"),
			DisplayName: first[string](entry, "display_name", "name"),
			MaxInputTokens: int(first[float64](entry,
				"max_input_tokens", "context_length", "context_window", "max_context_length", "max_model_len", "meta.n_ctx")),
			MaxOutputTokens: int(first[float64](entry, "max_output_tokens", "max_completion_tokens", "top_provider.max_completion_tokens")),
			Raw:             []byte(raw),
		}
		if page.Models[i].ID == "" {
			return wire.Page{}, errors.New("a model has no id")
		}
	}
	if list.HasMore && len(page.Models) > 0 {
		page.Next = "/models?after=" + url.QueryEscape(cmp.Or(list.LastID, page.Models[len(page.Models)-1].ID))
	}
	return page, nil
}

// first returns the first value of type T at one of paths, each a name or outer.inner.
func first[T any](entry map[string]any, paths ...string) (none T) {
	for _, path := range paths {
		object := entry
		if outer, inner, nested := strings.Cut(path, "."); nested {
			object, _ = entry[outer].(map[string]any)
			path = inner
		}
		if value, ok := object[path].(T); ok {
			return value
		}
	}
	return none
}

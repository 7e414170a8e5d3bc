// Package messages is the client side of Anthropic's Messages protocol.
//
// The opaque data that it issues is always a JSON object:
//   - of Reasoning and Opaque parts, the whole content block;
//   - of a Text, {"citations":[...]};
//   - of a ToolCall, its "caller" unless that is the model itself, and its "toolset_name".
package messages

import (
	"errors"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/wire"
)

const (
	// Version is the value of the Anthropic-Version header, which Anthropic's own host demands.
	Version = "2023-06-01"
	// ModelsPath is the first page of the model list.
	ModelsPath = "/v1/models?limit=1000"

	vertexVersion = "vertex-2023-10-16"
)

// Codec implements [wire.Codec] and [wire.Rewriter].
type Codec struct {
	// Vertex selects the form of Claude on Vertex AI: the model is in the path, the version is in the
	// body, and paths follow a base URL that ends in /publishers/anthropic.
	Vertex bool
}

// Protocol implements [wire.Codec].
func (Codec) Protocol() string { return relay.Messages }

// Path implements [wire.Codec].
func (c Codec) Path(model string, mode wire.Mode) string {
	switch {
	case !c.Vertex && mode == wire.Count:
		return "/v1/messages/count_tokens"
	case !c.Vertex:
		return "/v1/messages"
	case mode == wire.Count:
		return "/models/count-tokens:rawPredict"
	case mode == wire.Stream:
		return "/models/" + url.PathEscape(model) + ":streamRawPredict"
	default:
		return "/models/" + url.PathEscape(model) + ":rawPredict"
	}
}

// Rewrite implements [wire.Rewriter].
func (c Codec) Rewrite(body *jsonx.Object, _ string, mode wire.Mode) {
	if !c.Vertex {
		return
	}
	if mode != wire.Count {
		body.Delete("model")
	}
	body.Set("anthropic_version", jsonx.Quote(vertexVersion))
}

// DecodeModels reads one page of the model list.
func DecodeModels(body []byte) (wire.Page, error) {
	var list struct {
		Data    []jsontext.Value `json:"data"`
		HasMore bool             `json:"has_more"`
		LastID  string           `json:"last_id"`
	}
	if err := jsonx.Unmarshal(body, &list); err != nil {
		return wire.Page{}, err
	}
	if list.Data == nil {
		return wire.Page{}, errors.New("it has no list of models")
	}
	var page wire.Page
	for _, raw := range list.Data {
		var entry struct {
			ID             string `json:"id"`
			DisplayName    string `json:"display_name"`
			MaxInputTokens int    `json:"max_input_tokens"`
			MaxTokens      int    `json:"max_tokens"`
		}
		if err := jsonx.Unmarshal(raw, &entry); err != nil {
			return wire.Page{}, err
		}
		page.Models = append(page.Models, skyl.ModelInfo{
			ID: entry.ID, DisplayName: entry.DisplayName,
			MaxInputTokens: entry.MaxInputTokens, MaxOutputTokens: entry.MaxTokens, Raw: []byte(raw),
		})
	}
	if list.HasMore {
		if list.LastID == "" {
			return wire.Page{}, errors.New("the list has more pages and does not say where")
		}
		page.Next = ModelsPath + "&after_id=" + url.QueryEscape(list.LastID)
	}
	return page, nil
}

// Package gemini is the client side of generateContent, as the Gemini API and Vertex AI speak it.
//
// The opaque data that it issues has two forms. On a text, reasoning, image or tool call it is the
// bare thought signature, which may be empty. As a part of its own it is a JSON object: either a
// part as Gemini sent it, such as executableCode, or {"candidate":{...}} with what Gemini said
// about the whole answer, which is its sources and its continuation token.
package gemini

import (
	"net/url"
	"strings"

	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/wire"
)

// Codec is the protocol.
type Codec struct {
	// Vertex selects Vertex AI's form of the bodies. Its paths are the provider's to give.
	Vertex bool
}

// Protocol implements [wire.Codec].
func (Codec) Protocol() string { return relay.Gemini }

// Path implements [wire.Codec].
func (Codec) Path(model string, mode wire.Mode) string { return modelPath(model, Method(mode)) }

// Rewrite implements [wire.Rewriter]: the model is named in the path alone.
func (Codec) Rewrite(body *jsonx.Object, _ string, _ wire.Mode) { body.Delete("model") }

// Method returns what follows the model in the path of a call.
func Method(mode wire.Mode) string {
	switch mode {
	case wire.Stream:
		return ":streamGenerateContent?alt=sse"
	case wire.Count:
		return ":countTokens"
	default:
		return ":generateContent"
	}
}

// Escape makes text one segment of a path, in which a colon would start the method.
func Escape(text string) string { return strings.ReplaceAll(url.PathEscape(text), ":", "%3A") }

func modelPath(model, method string) string {
	collection, id := splitModel(model)
	return "/" + collection + Escape(id) + method
}

func resourceName(model string) string {
	collection, id := splitModel(model)
	return collection + id
}

func splitModel(model string) (collection, id string) {
	if id, tuned := strings.CutPrefix(model, "tunedModels/"); tuned {
		return "tunedModels/", id
	}
	return "models/", strings.TrimPrefix(model, "models/")
}

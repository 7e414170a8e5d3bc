// Package responses is the client side of OpenAI's Responses protocol, with nothing stored at the host.
//
// The opaque data that it issues is always a JSON object:
//   - of Reasoning and Opaque parts, the whole output item;
//   - of a Text, its message's "id" and "phase", and its "annotations";
//   - of a ToolCall, its item's "id" and "namespace".
package responses

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/wire"
)

// Codec implements [wire.Codec].
type Codec struct {
	// Host is "openai" or "azure", and selects what is known of each model.
	Host string
}

// Protocol implements [wire.Codec].
func (Codec) Protocol() string { return relay.Responses }

// Path implements [wire.Codec].
func (Codec) Path(_ string, mode wire.Mode) string {
	if mode == wire.Count {
		return "/responses/input_tokens"
	}
	return "/responses"
}

// kept is the opaque data of a Text or a ToolCall.
type kept struct {
	ID          string           `json:"id,omitzero"`
	Phase       string           `json:"phase,omitzero"`
	Annotations []jsontext.Value `json:"annotations,omitempty"`
	Namespace   string           `json:"namespace,omitzero"`
}

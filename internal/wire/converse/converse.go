// Package converse is the client side of Amazon Bedrock's Converse API and its binary event stream.
//
// The opaque data that it issues is a JSON object. On reasoning it is {"signature":"..."} or
// {"redactedContent":"..."}, or empty for unsigned reasoning. On a text it is {"citations":[...]}.
// As a part of its own it is a content block, such as a server-side toolUse or its toolResult.
package converse

import (
	"net/url"
	"strings"

	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/wire"
)

// Codec is the protocol.
type Codec struct{}

// Protocol implements [wire.Codec].
func (Codec) Protocol() string { return relay.Converse }

// Path implements [wire.Codec].
func (Codec) Path(model string, mode wire.Mode) string {
	switch mode {
	case wire.Stream:
		return modelPath(model, "converse-stream")
	case wire.Count:
		// Tokens are counted by a foundation model, never by an inference profile.
		return modelPath(foundationModel(model), "count-tokens")
	default:
		return modelPath(model, "converse")
	}
}

// modelPath escapes as the AWS SDK does: all but letters, digits and -._~.
func modelPath(model, operation string) string {
	segment := strings.ReplaceAll(url.QueryEscape(model), "+", "%20")
	if strings.Trim(segment, ".") == "" {
		segment = strings.ReplaceAll(segment, ".", "%2E")
	}
	return "/model/" + segment + "/" + operation
}

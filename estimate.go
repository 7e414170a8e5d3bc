package skyl

import "github.com/skyl-go/skyl/internal/jsonx"

const (
	bytesPerToken    = 4 // the vendors' rule of thumb for English
	tokensPerMessage = 4
	tokensPerMedium  = 1500 // about a full-size image or a page of a PDF
)

// EstimateInputTokens guesses the size of the prompt without a request, at four bytes a token.
// It is what a [Pacer] reserves; [Client.CountTokens] gives the real figure.
func (r *Request) EstimateInputTokens() int {
	size := len(r.System)
	for _, part := range r.SystemParts {
		size += len(part.Text)
	}
	for _, tool := range r.Tools {
		size += len(tool.Name) + len(tool.Description) + schemaSize(tool.Parameters)
	}
	if r.ResponseFormat != nil {
		size += schemaSize(r.ResponseFormat.Schema)
	}
	for _, m := range r.Messages {
		size += tokensPerMessage*bytesPerToken + partsSize(m.Parts)
	}
	return tokensIn(size)
}

func tokensIn(bytes int) int { return (bytes + bytesPerToken - 1) / bytesPerToken }

func schemaSize(schema any) int {
	if schema == nil {
		return 0
	}
	encoded, _ := jsonx.Schema(schema) // the provider reports a bad schema
	return len(encoded)
}

func partsSize(parts []Part) int {
	size := 0
	for _, part := range parts {
		switch p := part.(type) {
		case Text:
			size += len(p.Text)
		case Reasoning:
			size += len(p.Text)
		case Image, Document:
			size += tokensPerMedium * bytesPerToken
		case ToolCall:
			size += len(p.Name) + len(p.Arguments)
		case ToolResult:
			size += len(p.Content) + partsSize(p.Parts)
		case Opaque:
			size += len(p.Data)
		}
	}
	return size
}

package responses

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/schemadialect"
	"github.com/skyl-go/skyl/internal/wire"
	"github.com/skyl-go/skyl/internal/wire/chat"
)

type request struct {
	Model        string      `json:"model"`
	Instructions string      `json:"instructions,omitzero"`
	Input        []inputItem `json:"input"`
	Tools        []tool      `json:"tools,omitzero"`
	ToolChoice   any         `json:"tool_choice,omitzero"`
	Reasoning    struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary,omitzero"`
	} `json:"reasoning,omitzero"`
	Text struct {
		Format format `json:"format"`
	} `json:"text,omitzero"`
	// Generation is nil in a count of tokens, which refuses its members.
	Generation *generation `json:",embed"`
}

type generation struct {
	MaxTokens   int      `json:"max_output_tokens,omitzero"`
	Temperature *float64 `json:"temperature,omitzero"`
	TopP        *float64 `json:"top_p,omitzero"`
	Include     []string `json:"include,omitzero"`
	Store       bool     `json:"store"`
	Stream      bool     `json:"stream,omitzero"`
}

type tool struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters"`
	// Strict is on unless it is sent, and would make every parameter required.
	Strict bool `json:"strict"`
}

type format struct {
	Type   string         `json:"type"`
	Name   string         `json:"name,omitzero"`
	Schema jsontext.Value `json:"schema,omitzero"`
	Strict *bool          `json:"strict,omitzero"`
}

var encryptedReasoning = []string{"reasoning.encrypted_content"}

// An encoder builds one request body.
type encoder struct {
	*wire.Encoding
	req        *skyl.Request
	model      chat.Model
	body       request
	generation generation
	marks      []*contentPart
}

// Encode implements [wire.Codec].
func (c Codec) Encode(req *skyl.Request, mode wire.Mode, out *wire.Encoding) ([]byte, error) {
	e := &encoder{Encoding: out, req: req, model: chat.ModelAt(c.Host, req.Model), body: request{Model: req.Model}}
	if mode != wire.Count {
		if len(req.Stop) > 0 {
			return nil, wire.Unsupported("the Responses API has no stop sequences: use Chat Completions")
		}
		e.generation = generation{MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP, Stream: mode == wire.Stream}
		if e.body.Generation = &e.generation; e.model.Reasons() {
			e.generation.Include = encryptedReasoning
		}
	}
	if thinking := req.Thinking; thinking != nil {
		e.body.Reasoning.Effort = e.model.Effort(*thinking, &out.Warnings)
		if e.body.Reasoning.Effort != "" && (thinking.Enabled || thinking.Effort != "") {
			e.body.Reasoning.Summary = "auto" // or no text comes back
		}
	}
	if err := cmp.Or(e.setTools(), e.setFormat(), e.setInput()); err != nil {
		return nil, err
	}
	body, err := jsonx.Marshal(&e.body)
	if err != nil {
		return nil, wire.DamagedOpaque(err) // all else was checked
	}
	return body, nil
}

func (e *encoder) setTools() error {
	if len(e.req.Tools) > 0 {
		e.body.Tools = make([]tool, len(e.req.Tools))
	}
	for i, t := range e.req.Tools {
		schema, err := wire.ToolSchema(t)
		if err != nil {
			return err
		}
		e.body.Tools[i] = tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: schema}
		if t.Cache != nil {
			e.Warn("a cache mark on a tool was left out: %s takes none there", e.req.Model)
		}
	}
	switch choice := e.req.ToolChoice; {
	case choice == nil || len(e.req.Tools) == 0 && e.req.ProviderOptions["tools"] == nil:
	case choice.Mode == skyl.ToolChoiceSpecific:
		e.body.ToolChoice = format{Type: "function", Name: choice.Name}
	default:
		e.body.ToolChoice = string(choice.Mode)
	}
	return nil
}

func (e *encoder) setFormat() error {
	want := e.req.ResponseFormat
	if want == nil {
		return nil
	}
	if want.Schema == nil {
		e.body.Text.Format.Type = "json_object"
		return nil
	}
	schema, err := jsonx.Schema(want.Schema)
	var adapted schemadialect.Result
	if err == nil {
		adapted, err = schemadialect.OpenAIStrict(schema)
	}
	if err != nil {
		return fmt.Errorf("the schema of ResponseFormat: %w", err)
	}
	for _, warning := range adapted.Warnings {
		e.Warn("%s", warning)
	}
	e.body.Text.Format = format{Type: "json_schema", Name: chat.SchemaName(want.Name), Schema: adapted.Schema, Strict: &adapted.Strict}
	return nil
}

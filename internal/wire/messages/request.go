package messages

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/history"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/schemadialect"
	"github.com/skyl-go/skyl/internal/wire"
)

type request struct {
	VertexVersion string       `json:"anthropic_version,omitzero"`
	Model         string       `json:"model,omitzero"`
	MaxTokens     int          `json:"max_tokens,omitzero"`
	System        []block      `json:"system,omitzero"`
	Messages      []message    `json:"messages"`
	Tools         []tool       `json:"tools,omitzero"`
	ToolChoice    toolChoice   `json:"tool_choice,omitzero"`
	Thinking      thinking     `json:"thinking,omitzero"`
	OutputConfig  outputConfig `json:"output_config,omitzero"`
	Temperature   *float64     `json:"temperature,omitzero"`
	TopP          *float64     `json:"top_p,omitzero"`
	Stop          []string     `json:"stop_sequences,omitempty"`
	Stream        bool         `json:"stream,omitzero"`
}

type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Schema      jsontext.Value `json:"input_schema"`
	Cache       *cacheControl  `json:"cache_control,omitzero"`
}

type toolChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitzero"`
}

func (c toolChoice) forced() bool { return c.Type == "any" || c.Type == "tool" }

type outputConfig struct {
	Effort skyl.Effort   `json:"effort,omitzero"`
	Format *outputFormat `json:"format,omitzero"`
}

type outputFormat struct {
	Type   string         `json:"type"`
	Schema jsontext.Value `json:"schema"`
}

// An encoder builds the body of one request.
type encoder struct {
	*wire.Encoding
	req    *skyl.Request
	family family
	body   request
	marks  []cacheMark
}

// Encode implements [wire.Codec].
func (c Codec) Encode(req *skyl.Request, mode wire.Mode, out *wire.Encoding) ([]byte, error) {
	e := &encoder{Encoding: out, req: req, family: familyOf(req.Model)}
	// The order is that of the prompt, which cache marks go by.
	if err := e.addTools(); err != nil {
		return nil, err
	}
	e.addSystem()
	target := history.Target{Protocol: relay.Messages, Provider: out.Provider, IDs: history.IDRule{Plain: true}}
	if err := e.addMessages(history.Translate(req.Messages, target, out)); err != nil {
		return nil, err
	}
	e.applyCacheMarks()
	if err := cmp.Or(e.setToolChoice(), e.setFormat()); err != nil {
		return nil, err
	}
	e.setThinking()
	if mode != wire.Count {
		e.setMaxTokens()
		e.setSampling()
		e.body.Stop, e.body.Stream = req.Stop, mode == wire.Stream
	}
	if c.Vertex {
		e.body.VertexVersion = vertexVersion
	}
	if !c.Vertex || mode == wire.Count {
		e.body.Model = req.Model
	}
	body, err := jsonx.Marshal(&e.body)
	if err != nil {
		return nil, wire.DamagedOpaque(err) // all else was checked
	}
	return body, nil
}

func (e *encoder) addTools() error {
	if len(e.req.Tools) == 0 {
		return nil
	}
	e.body.Tools = make([]tool, len(e.req.Tools))
	for i, t := range e.req.Tools {
		schema, err := inputSchema(t)
		if err != nil {
			return err
		}
		e.body.Tools[i] = tool{Name: t.Name, Description: t.Description, Schema: schema}
		e.mark(&e.body.Tools[i].Cache, t.Cache)
	}
	return nil
}

// inputSchema adds the type where it is left implied, which other providers allow.
func inputSchema(t skyl.Tool) (jsontext.Value, error) {
	const objectType = `"type":"object"`
	schema, err := wire.ToolSchema(t)
	if err != nil || bytes.HasPrefix(schema, []byte("{"+objectType)) || bytes.HasSuffix(schema, []byte(objectType+"}")) {
		return schema, err
	}
	var members jsonx.Object
	if err := jsonx.Unmarshal(schema, &members); err != nil || members.Get("type") != nil {
		return schema, err
	}
	members.Set("type", jsonx.Quote("object"))
	return jsonx.Marshal(members)
}

func (e *encoder) setToolChoice() error {
	choice := e.req.ToolChoice
	if choice == nil || len(e.req.Tools) == 0 && e.req.ProviderOptions["tools"] == nil {
		return nil
	}
	switch choice.Mode {
	case skyl.ToolChoiceRequired:
		e.body.ToolChoice = toolChoice{Type: "any"}
	case skyl.ToolChoiceSpecific:
		e.body.ToolChoice = toolChoice{Type: "tool", Name: choice.Name}
	default:
		e.body.ToolChoice = toolChoice{Type: string(choice.Mode)}
	}
	if e.body.ToolChoice.forced() && e.family.noForcedChoice {
		return wire.Unsupported("%s cannot be made to call a tool: use ToolChoiceAuto, or a ResponseFormat", e.req.Model)
	}
	return nil
}

func (e *encoder) setFormat() error {
	switch format := e.req.ResponseFormat; {
	case format == nil:
		return nil
	case e.family.noSchemas:
		return wire.Unsupported("%s has no structured output", e.req.Model)
	case format.Schema == nil:
		return wire.Unsupported("the Messages API has no JSON mode without a schema: set ResponseFormat.Schema")
	}
	schema, err := jsonx.Schema(e.req.ResponseFormat.Schema)
	if err != nil {
		return fmt.Errorf("ResponseFormat.Schema: %w", err)
	}
	adapted, err := schemadialect.Anthropic(schema)
	if err != nil {
		return wire.Unsupported("ResponseFormat.Schema: %v", err)
	}
	for _, warning := range adapted.Warnings {
		e.Warn("%s", warning)
	}
	e.body.OutputConfig.Format = &outputFormat{Type: "json_schema", Schema: adapted.Schema}
	return nil
}

func (e *encoder) setSampling() {
	temperature, topP := e.req.Temperature, e.req.TopP
	switch rule := e.family.sampling; {
	case rule == unknownSampling || temperature == nil && topP == nil:
	case rule == noSampling:
		e.Warn("Temperature and TopP were left out: %s does not take them", e.req.Model)
		return
	case e.body.Thinking.on():
		e.Warn("Temperature and TopP were left out: %s does not take them while it thinks", e.req.Model)
		return
	case temperature != nil:
		if rule == eitherSampling && topP != nil {
			e.Warn("TopP was left out: %s does not take it beside Temperature", e.req.Model)
			topP = nil
		}
		if *temperature > 1 {
			e.Warn("Temperature was lowered to 1, the most that %s takes", e.req.Model)
			temperature = new(1.0)
		}
	}
	e.body.Temperature, e.body.TopP = temperature, topP
}

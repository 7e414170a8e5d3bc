package chat

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/schemadialect"
	"github.com/skyl-go/skyl/internal/wire"
)

type request struct {
	Model               string          `json:"model"`
	Messages            []message       `json:"messages"`
	MaxTokens           int             `json:"max_tokens,omitzero"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitzero"`
	Temperature         *float64        `json:"temperature,omitzero"`
	TopP                *float64        `json:"top_p,omitzero"`
	Stop                []string        `json:"stop,omitempty"`
	Tools               []tool          `json:"tools,omitzero"`
	ToolChoice          any             `json:"tool_choice,omitzero"`
	ResponseFormat      *responseFormat `json:"response_format,omitzero"`
	ReasoningEffort     string          `json:"reasoning_effort,omitzero"`
	Reasoning           map[string]any  `json:"reasoning,omitzero"`
	Thinking            map[string]any  `json:"thinking,omitzero"`
	TemplateArguments   map[string]any  `json:"chat_template_kwargs,omitzero"`
	Stream              bool            `json:"stream,omitzero"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
}

type tool struct {
	Type         string         `json:"type"`
	Function     function       `json:"function"`
	CacheControl jsontext.Value `json:"cache_control,omitzero"`
}

type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parameters,omitzero"`
}

type responseFormat struct {
	Type       string `json:"type"`
	JSONSchema struct {
		Name   string         `json:"name"`
		Schema jsontext.Value `json:"schema"`
		Strict bool           `json:"strict"`
	} `json:"json_schema,omitzero"`
}

// An encoder builds one request body.
type encoder struct {
	*wire.Encoding
	host host
	req  *skyl.Request
	body request
	// instruction is added to the system prompt.
	instruction string
	// marks are the cache marks so far, in order.
	marks []*jsontext.Value
}

// Encode implements [wire.Codec].
func (c Codec) Encode(req *skyl.Request, mode wire.Mode, out *wire.Encoding) ([]byte, error) {
	if mode == wire.Count {
		return nil, wire.Unsupported("Chat Completions cannot count tokens")
	}
	e := &encoder{Encoding: out, host: hostFor(c.Host, req.Model), req: req}
	e.body = request{Model: req.Model, Temperature: req.Temperature, TopP: req.TopP, Stop: req.Stop, Stream: mode == wire.Stream}
	e.body.StreamOptions.IncludeUsage = e.body.Stream && !e.host.noStreamOptions
	if e.host.completionTokens {
		e.body.MaxCompletionTokens = req.MaxTokens
	} else {
		e.body.MaxTokens = req.MaxTokens
	}
	e.setThinking()
	if err := e.setTools(); err != nil {
		return nil, err
	}
	if err := e.setResponseFormat(); err != nil {
		return nil, fmt.Errorf("the schema of ResponseFormat: %w", err)
	}
	if err := e.setMessages(); err != nil {
		return nil, err
	}
	return jsonx.Marshal(&e.body)
}

func (e *encoder) setTools() error {
	tools, err := e.setToolChoice()
	if err != nil || len(tools) == 0 {
		return err
	}
	e.body.Tools = make([]tool, len(tools))
	for i, t := range tools {
		parameters, err := wire.ToolSchema(t)
		if err != nil {
			return err
		}
		e.body.Tools[i] = tool{Type: "function", Function: function{t.Name, t.Description, parameters}}
		e.markTool(&e.body.Tools[i], t.Cache)
	}
	return nil
}

// setToolChoice returns the tools to offer: where a host lacks a mode, offering fewer has its effect.
func (e *encoder) setToolChoice() ([]skyl.Tool, error) {
	tools, choice := e.req.Tools, e.req.ToolChoice
	switch {
	case choice == nil || len(tools) == 0:
	case e.host.toolChoice == ignoredToolChoice:
		if choice.Mode == skyl.ToolChoiceNone {
			return nil, nil
		}
		if choice.Mode != skyl.ToolChoiceAuto {
			return nil, wire.Unsupported("this host cannot make a model call a tool")
		}
	case choice.Mode != skyl.ToolChoiceSpecific:
		e.body.ToolChoice = string(choice.Mode)
	case e.host.toolChoice == unnamedChoice:
		e.body.ToolChoice = string(skyl.ToolChoiceRequired)
		return slices.DeleteFunc(slices.Clone(tools), func(t skyl.Tool) bool { return t.Name != choice.Name }), nil
	default:
		e.body.ToolChoice = tool{Type: "function", Function: function{Name: choice.Name}}
	}
	return tools, nil
}

func (e *encoder) setResponseFormat() error {
	format := e.req.ResponseFormat
	if format == nil {
		return nil
	}
	e.body.ResponseFormat = &responseFormat{Type: "json_object"}
	if format.Schema == nil {
		if !MentionsJSON(e.req) {
			e.instruction = AskForJSON
		}
		return nil
	}
	schema, err := jsonx.Schema(format.Schema)
	if err != nil {
		return err
	}
	adapted := schemadialect.Result{Schema: schema, Strict: true}
	switch e.host.schemas {
	case noSchemas:
		e.instruction = AskForJSON + " It must fit this JSON Schema:\n" + string(schema)
		e.Warn("the schema is not enforced: this host only promises JSON, so the schema was put in the system prompt")
		return nil
	case strictSchemas:
		if adapted, err = schemadialect.OpenAIStrict(schema); err != nil {
			return err
		}
	}
	for _, warning := range adapted.Warnings {
		e.Warn("%s", warning)
	}
	out := e.body.ResponseFormat
	out.Type, out.JSONSchema.Name = "json_schema", SchemaName(format.Name)
	out.JSONSchema.Schema, out.JSONSchema.Strict = adapted.Schema, adapted.Strict
	return nil
}

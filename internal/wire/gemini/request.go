package gemini

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/history"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/schemadialect"
	"github.com/skyl-go/skyl/internal/wire"
)

type request struct {
	Model             string           `json:"model,omitzero"` // only to count tokens
	System            content          `json:"systemInstruction,omitzero"`
	Tools             []toolGroup      `json:"tools,omitzero"`
	ToolConfig        toolConfig       `json:"toolConfig,omitzero"`
	Contents          []content        `json:"contents"`
	Config            generationConfig `json:"generationConfig,omitzero"`
	ContinuationToken string           `json:"continuationToken,omitzero"`
}

type generationConfig struct {
	MaxTokens   int            `json:"maxOutputTokens,omitzero"`
	Temperature *float64       `json:"temperature,omitzero"`
	TopP        *float64       `json:"topP,omitzero"`
	Stop        []string       `json:"stopSequences,omitempty"`
	MediaType   string         `json:"responseMimeType,omitzero"`
	Schema      jsontext.Value `json:"responseJsonSchema,omitzero"`
	Thinking    thinkingConfig `json:"thinkingConfig,omitzero"`
}

type toolGroup struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parametersJsonSchema,omitzero"`
}

type toolConfig struct {
	Calling struct {
		Mode    string   `json:"mode"`
		Allowed []string `json:"allowedFunctionNames,omitzero"`
	} `json:"functionCallingConfig"`
}

// CountWrapper is the member that holds the request whose tokens the Gemini API is to count.
const CountWrapper = "generateContentRequest"

// Encode implements [wire.Codec].
func (c Codec) Encode(req *skyl.Request, mode wire.Mode, out *wire.Encoding) ([]byte, error) {
	family := familyOf(req.Model)
	body := &request{System: systemInstruction(req), ToolConfig: toolChoice(req)}
	var err error
	if body.Tools, err = declare(req.Tools); err != nil {
		return nil, err
	}
	if body.Config, err = configure(req, family, out); err != nil {
		return nil, err
	}
	messages := history.Translate(req.Messages, history.Target{Protocol: relay.Gemini, Provider: out.Provider}, out)
	if mode != wire.Count {
		messages, body.ContinuationToken = resume(messages)
	}
	encoder := contentEncoder{vertex: c.Vertex, family: family}
	if body.Contents, err = encoder.encode(messages); err != nil {
		return nil, err
	}
	if hasCacheMark(req) {
		out.Warn("Gemini caches prompts on its own, so cache marks were not sent")
	}
	switch {
	case mode != wire.Count:
	case c.Vertex:
		body.ToolConfig = toolConfig{} // its count has no such member
	default:
		body.Model = resourceName(req.Model)
		return jsonx.Marshal(map[string]*request{CountWrapper: body})
	}
	return jsonx.Marshal(body)
}

func systemInstruction(req *skyl.Request) content {
	var parts []part
	if req.System != "" {
		parts = append(parts, part{Text: req.System})
	}
	for _, piece := range req.SystemParts {
		if piece.Text != "" {
			parts = append(parts, part{Text: piece.Text})
		}
	}
	if parts == nil {
		return content{}
	}
	return content{Role: roleUser, Parts: parts}
}

func declare(tools []skyl.Tool) ([]toolGroup, error) {
	if len(tools) == 0 {
		return nil, nil
	}
	functions := make([]function, len(tools))
	for i, tool := range tools {
		functions[i] = function{Name: tool.Name, Description: tool.Description}
		if tool.Parameters == nil {
			continue
		}
		var err error
		if functions[i].Parameters, err = wire.ToolSchema(tool); err != nil {
			return nil, err
		}
	}
	return []toolGroup{{functions}}, nil
}

func toolChoice(req *skyl.Request) (config toolConfig) {
	if req.ToolChoice == nil || len(req.Tools) == 0 {
		return config
	}
	switch req.ToolChoice.Mode {
	case skyl.ToolChoiceNone:
		config.Calling.Mode = "NONE"
	case skyl.ToolChoiceRequired:
		config.Calling.Mode = "ANY"
	case skyl.ToolChoiceSpecific:
		config.Calling.Mode, config.Calling.Allowed = "ANY", []string{req.ToolChoice.Name}
	default:
		config.Calling.Mode = "AUTO"
	}
	return config
}

func configure(req *skyl.Request, family family, out *wire.Encoding) (generationConfig, error) {
	config := generationConfig{
		MaxTokens: req.MaxTokens, Temperature: req.Temperature, TopP: req.TopP, Stop: req.Stop,
		Thinking: family.thinking(req.Thinking, out),
	}
	if req.ResponseFormat == nil {
		return config, nil
	}
	config.MediaType = "application/json"
	if req.ResponseFormat.Schema == nil {
		return config, nil
	}
	schema, err := jsonx.Schema(req.ResponseFormat.Schema)
	if err != nil {
		return config, fmt.Errorf("ResponseFormat: %w", err)
	}
	adapted, err := schemadialect.Gemini(schema)
	if err != nil {
		return config, wire.Unsupported("ResponseFormat: %v", err)
	}
	for _, warning := range adapted.Warnings {
		out.Warn("%s", warning)
	}
	config.Schema = adapted.Schema
	return config, nil
}

func hasCacheMark(req *skyl.Request) bool {
	return slices.ContainsFunc(req.Messages, func(m skyl.Message) bool { return m.Cache != nil }) ||
		slices.ContainsFunc(req.Tools, func(t skyl.Tool) bool { return t.Cache != nil }) ||
		slices.ContainsFunc(req.SystemParts, func(p skyl.SystemPart) bool { return p.Cache != nil })
}

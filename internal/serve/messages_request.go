package serve

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// Messages is Anthropic's Messages protocol.
type Messages struct {
	// Model, if set, came in the path, as on Vertex AI.
	Model string
}

// Name implements [Dialect].
func (Messages) Name() string { return "messages" }

type messagesRequest struct {
	Model     string                  `json:"model"`
	MaxTokens *int                    `json:"max_tokens"`
	System    textOr[[]messagesBlock] `json:"system"`
	Messages  []struct {
		Role    string                  `json:"role"`
		Content textOr[[]messagesBlock] `json:"content"`
	} `json:"messages"`
	Temperature *float64 `json:"temperature"`
	TopP        *float64 `json:"top_p"`
	Stop        []string `json:"stop_sequences"`
	Stream      bool     `json:"stream"`
	Tools       []struct {
		Type         string         `json:"type"`
		Name         string         `json:"name"`
		Description  string         `json:"description"`
		Schema       jsontext.Value `json:"input_schema"`
		Strict       bool           `json:"strict"`
		CacheControl *cacheControl  `json:"cache_control"`
	} `json:"tools"`
	ToolChoice struct {
		Type       string `json:"type"`
		Name       string `json:"name"`
		OneAtATime bool   `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`
	Thinking struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens"`
		Display string `json:"display"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort string         `json:"effort"`
		Format *openAISchema  `json:"format"`
		Rest   jsontext.Value `json:",embed"`
	} `json:"output_config"`
	OutputFormat *openAISchema  `json:"output_format"`
	Rest         jsontext.Value `json:",embed"`
}

var messagesSpare = spareFields{
	"metadata": mereHint, "service_tier": mereHint, "speed": mereHint, "cache_control": mereHint,
	"context_management": mereHint, "anthropic_version": mereHint, "mcp_servers": "[]",
}

type messagesBlock struct {
	Type      string         `json:"type"`
	Text      string         `json:"text"`
	Thinking  string         `json:"thinking"`
	Signature string         `json:"signature"`
	Data      string         `json:"data"`
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Input     jsontext.Value `json:"input"`
	ToolUseID string         `json:"tool_use_id"`
	// Content and Source have other shapes in the blocks of server-side tools.
	Content      jsontext.Value `json:"content"`
	Source       jsontext.Value `json:"source"`
	IsError      bool           `json:"is_error"`
	Title        string         `json:"title"`
	Citations    jsontext.Value `json:"citations"`
	CacheControl *cacheControl  `json:"cache_control"`
}

// Decode implements [Dialect].
func (d Messages) Decode(body []byte, sealer Sealer) (*Call, error) {
	return d.decode(body, sealer, true)
}

// DecodeCount implements [Counter].
func (d Messages) DecodeCount(body []byte, sealer Sealer) (*Call, error) {
	return d.decode(body, sealer, false)
}

func (d Messages) decode(body []byte, sealer Sealer, generates bool) (*Call, error) {
	var in messagesRequest
	if err := unmarshal(body, &in); err != nil {
		return nil, err
	}
	c := newCall(d, sealer)
	c.Request.Model, c.Request.Stop, c.Stream = cmp.Or(in.Model, d.Model), in.Stop, in.Stream
	c.require("model", c.Request.Model != "")
	c.require("max_tokens", in.MaxTokens != nil || !generates)
	c.require("messages", len(in.Messages) > 0)
	c.setMaxTokens("max_tokens", in.MaxTokens)
	c.setSampling(in.Temperature, in.TopP, 1)
	c.setMessagesTools(&in)
	c.setMessagesThinking(&in)
	if format := cmp.Or(in.OutputConfig.Format, in.OutputFormat); format != nil {
		c.require("output_config.format.schema", given(format.Schema))
		c.Request.ResponseFormat = &skyl.ResponseFormat{Schema: c.schema("output_config.format.schema", format.Schema)}
	}
	c.addSystem(in.System.text, nil)
	for i := range in.System.value {
		block := &in.System.value[i]
		c.addSystemParts("system", c.appendBlock(nil, block, false), c.cacheMark(block.CacheControl))
	}
	c.Request.Messages = make([]skyl.Message, 0, len(in.Messages))
	for i := range in.Messages {
		m := &in.Messages[i]
		c.require("messages.content", m.Content.given)
		switch parts, mark := c.messagesContent(&m.Content, false); m.Role {
		case "user", "assistant":
			c.Request.Messages = append(c.Request.Messages, skyl.Message{Role: skyl.Role(m.Role), Parts: parts, Cache: mark})
		default:
			c.unknownValue("messages.role", m.Role)
		}
	}
	c.sortSpare(in.OutputConfig.Rest, "output_config.", nil)
	c.sortSpare(in.Rest, "", messagesSpare)
	return c.decoded()
}

func (c *Call) setMessagesTools(in *messagesRequest) {
	for _, tool := range in.Tools {
		if tool.Type != "" && tool.Type != "custom" {
			c.untranslatable("tools.type=" + tool.Type)
			continue
		}
		c.require("tools.input_schema", given(tool.Schema))
		c.addFunction(&openAIFunction{tool.Name, tool.Description, tool.Schema, tool.Strict}, c.cacheMark(tool.CacheControl))
	}
	modes := map[string]skyl.ToolChoiceMode{
		"auto": skyl.ToolChoiceAuto, "none": skyl.ToolChoiceNone, "any": skyl.ToolChoiceRequired, "tool": skyl.ToolChoiceSpecific,
	}
	if mode, ok := modes[in.ToolChoice.Type]; ok {
		c.Request.ToolChoice = &skyl.ToolChoice{Mode: mode, Name: in.ToolChoice.Name}
	} else if in.ToolChoice.Type != "" {
		c.unknownValue("tool_choice.type", in.ToolChoice.Type)
	}
	if in.ToolChoice.OneAtATime {
		c.untranslatable("tool_choice.disable_parallel_tool_use")
	}
}

func (c *Call) setMessagesThinking(in *messagesRequest) {
	const leastBudget = 1024
	c.HideReasoning = in.Thinking.Display == "omitted"
	switch budget := in.Thinking.Budget; in.Thinking.Type {
	case "enabled":
		if budget < leastBudget || in.MaxTokens != nil && budget >= *in.MaxTokens {
			c.invalid("thinking.budget_tokens", "thinking.budget_tokens: must be at least %d and less than max_tokens", leastBudget)
		}
		c.ThinkingBudget, c.Request.Thinking = budget, &skyl.Thinking{Enabled: true, Effort: effortOfBudget(budget)}
	case "disabled", "between_tools":
		c.Request.Thinking = &skyl.Thinking{}
	case "":
		if in.OutputConfig.Effort != "" {
			c.hint("output_config.effort")
		}
	default:
		c.Request.Thinking = &skyl.Thinking{Enabled: true}
		c.setEffort("output_config.effort", in.OutputConfig.Effort)
	}
}

func (c *Call) messagesContent(content *textOr[[]messagesBlock], inResult bool) (parts []skyl.Part, mark *skyl.CacheMark) {
	if content.text != "" {
		return []skyl.Part{skyl.Text{Text: content.text}}, nil
	}
	for i := range content.value {
		parts = c.appendBlock(parts, &content.value[i], inResult)
		mark = cmp.Or(c.cacheMark(content.value[i].CacheControl), mark)
	}
	return parts, mark
}

func (c *Call) appendBlock(parts []skyl.Part, b *messagesBlock, inResult bool) []skyl.Part {
	switch b.Type {
	case "text":
		return append(parts, skyl.Text{Text: b.Text})
	case "image", "document":
		return c.appendSource(parts, b)
	case "thinking", "redacted_thinking":
		return append(parts, skyl.Reasoning{Text: b.Thinking, Opaque: c.unsealThinking(b)})
	case "tool_use":
		c.require("tool_use.id", b.ID != "")
		c.require("tool_use.name", b.Name != "")
		c.require("tool_use.input", b.Input.Kind() == '{')
		call, _ := c.toolCall(b.ID, b.Name, b.Input)
		return append(parts, call)
	case "tool_result":
		c.require("tool_result.tool_use_id", b.ToolUseID != "")
		var content textOr[[]messagesBlock]
		if inResult || given(b.Content) && jsonx.Unmarshal(b.Content, &content) != nil {
			c.invalid("tool_result.content", "tool_result.content: must be a string, or a list of text, images and documents")
		}
		inner, _ := c.messagesContent(&content, true)
		return append(parts, toolResult(b.ToolUseID, inner, b.IsError))
	default:
		c.require("content.type", b.Type != "")
		c.untranslatable("content.type=" + b.Type)
		return parts
	}
}

func (c *Call) unsealThinking(b *messagesBlock) *skyl.Opaque {
	if b.Type == "redacted_thinking" {
		return c.unsealItem(b.Data, map[string]any{"type": b.Type, "data": b.Data})
	}
	return c.unsealItem(b.Signature, map[string]any{"type": b.Type, "thinking": b.Thinking, "signature": b.Signature})
}

func (c *Call) appendSource(parts []skyl.Part, b *messagesBlock) []skyl.Part {
	var source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
		URL       string `json:"url"`
	}
	c.require(b.Type+".source", jsonx.Unmarshal(b.Source, &source) == nil && source.Type != "")
	if bytes.Contains(b.Citations, []byte("true")) {
		c.untranslatable("document.citations")
	}
	var data []byte
	switch source.Type {
	case "base64":
		c.require(b.Type+".source.media_type", source.MediaType != "")
		data = c.base64(b.Type+".source.data", source.Data)
	case "text":
		data = []byte(source.Data)
	case "url":
	default:
		c.untranslatable(b.Type + ".source.type=" + source.Type)
		return parts
	}
	if b.Type == "image" {
		return append(parts, skyl.Image{MediaType: source.MediaType, Data: data, URL: source.URL})
	}
	return append(parts, skyl.Document{MediaType: source.MediaType, Data: data, URL: source.URL, Name: b.Title})
}

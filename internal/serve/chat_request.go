package serve

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
)

// Chat is OpenAI's Chat Completions protocol.
type Chat struct{ openAI }

// Name implements [Dialect].
func (Chat) Name() string { return "chat" }

type chatRequest struct {
	Model               string           `json:"model"`
	Messages            []chatMessage    `json:"messages"`
	MaxTokens           *int             `json:"max_tokens"`
	MaxCompletionTokens *int             `json:"max_completion_tokens"`
	Temperature         *float64         `json:"temperature"`
	TopP                *float64         `json:"top_p"`
	Stop                textOr[[]string] `json:"stop"`
	Stream              bool             `json:"stream"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools []struct {
		Type         string         `json:"type"`
		Function     openAIFunction `json:"function"`
		CacheControl *cacheControl  `json:"cache_control"`
	} `json:"tools"`
	ToolChoice        textOr[openAIToolChoice] `json:"tool_choice"`
	ParallelToolCalls *bool                    `json:"parallel_tool_calls"`
	ReasoningEffort   string                   `json:"reasoning_effort"`
	ResponseFormat    struct {
		Type   string       `json:"type"`
		Schema openAISchema `json:"json_schema"`
	} `json:"response_format"`
	Rest jsontext.Value `json:",embed"`
}

var chatSpare = spareFields{
	"metadata": mereHint, "user": mereHint, "safety_identifier": mereHint, "service_tier": mereHint, "store": mereHint,
	"prompt_cache_key": mereHint, "prompt_cache_options": mereHint, "prompt_cache_retention": mereHint,
	"cache_control": mereHint, "prediction": mereHint, "seed": mereHint, "verbosity": mereHint,
	"n": "1", "frequency_penalty": "0", "presence_penalty": "0", "logprobs": "false", "top_logprobs": "0",
	"logit_bias": "{}", "modalities": `["text"]`,
}

type chatMessage struct {
	Role             string             `json:"role"`
	Content          textOr[[]chatPart] `json:"content"`
	Name             string             `json:"name"`
	Refusal          string             `json:"refusal"`
	Reasoning        string             `json:"reasoning"`
	ReasoningContent string             `json:"reasoning_content"`
	ToolCalls        []chatToolCall     `json:"tool_calls"`
	ToolCallID       string             `json:"tool_call_id"`
	FunctionCall     jsontext.Value     `json:"function_call"`
	Audio            jsontext.Value     `json:"audio"`
}

type chatPart struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL textOr[struct {
		URL    string `json:"url"`
		Detail string `json:"detail"`
	}] `json:"image_url"`
	File         openAIFile    `json:"file"`
	CacheControl *cacheControl `json:"cache_control"`
	Breakpoint   *cacheControl `json:"prompt_cache_breakpoint"`
}

type chatToolCall struct {
	Index    *int   `json:"index,omitzero"`
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// Decode implements [Dialect].
func (d Chat) Decode(body []byte, sealer Sealer) (*Call, error) {
	var in chatRequest
	if err := unmarshal(body, &in); err != nil {
		return nil, err
	}
	c := newCall(d, sealer)
	c.require("model", in.Model != "")
	c.require("messages", len(in.Messages) > 0)
	c.Request.Model, c.Stream, c.StreamUsage = in.Model, in.Stream, in.StreamOptions.IncludeUsage
	c.setMaxTokens("max_tokens", in.MaxTokens)
	c.setMaxTokens("max_completion_tokens", in.MaxCompletionTokens)
	c.setSampling(in.Temperature, in.TopP, 2)
	if c.Request.Stop = in.Stop.value; in.Stop.text != "" {
		c.Request.Stop = []string{in.Stop.text}
	}
	for i := range in.Tools {
		tool := &in.Tools[i]
		if c.require("tools.type", tool.Type != ""); tool.Type == "function" {
			c.addFunction(&tool.Function, c.cacheMark(tool.CacheControl))
		} else {
			c.untranslatable("tools.type=" + tool.Type)
		}
	}
	c.setOpenAIToolChoice(&in.ToolChoice, in.ParallelToolCalls)
	c.setEffort("reasoning_effort", in.ReasoningEffort)
	c.setOpenAIFormat("response_format", in.ResponseFormat.Type, &in.ResponseFormat.Schema)
	c.Request.Messages = make([]skyl.Message, 0, len(in.Messages))
	for i := range in.Messages {
		c.addChatMessage(&in.Messages[i])
	}
	c.sortSpare(in.Rest, "", chatSpare)
	return c.decoded()
}

func (c *Call) addChatMessage(in *chatMessage) {
	c.require("messages.content", in.Content.given || in.Role == "assistant" || in.Role == "function")
	if in.Name != "" && in.Role != "tool" {
		c.hint("messages.name")
	}
	parts, mark := c.chatContent(&in.Content)
	m := skyl.Message{Role: skyl.Role(in.Role), Parts: parts, Cache: mark}
	switch in.Role {
	case "system", "developer":
		c.addSystemParts("messages.content", parts, mark)
		return
	case "user":
	case "assistant":
		m.Parts = c.chatAssistantParts(in, parts)
	case "tool":
		c.require("messages.tool_call_id", in.ToolCallID != "")
		m.Parts = []skyl.Part{toolResult(in.ToolCallID, parts, false)}
	case "function":
		c.untranslatable("messages.role=function")
		return
	default:
		c.unknownValue("messages.role", in.Role)
	}
	c.Request.Messages = append(c.Request.Messages, m)
}

func (c *Call) chatContent(content *textOr[[]chatPart]) (parts []skyl.Part, mark *skyl.CacheMark) {
	if content.isText {
		return []skyl.Part{skyl.Text{Text: content.text}}, nil
	}
	for i := range content.value {
		part := &content.value[i]
		mark = cmp.Or(c.cacheMark(cmp.Or(part.CacheControl, part.Breakpoint)), mark)
		switch part.Type {
		case "text", "refusal":
			parts = append(parts, skyl.Text{Text: cmp.Or(part.Text, part.Refusal)})
		case "image_url":
			parts = append(parts, c.image(cmp.Or(part.ImageURL.text, part.ImageURL.value.URL), part.ImageURL.value.Detail))
		case "file":
			parts = c.appendFile(parts, &part.File)
		default:
			c.require("messages.content.type", part.Type != "")
			c.untranslatable("messages.content.type=" + part.Type)
		}
	}
	return parts, mark
}

// chatAssistantParts restores the order that the message lost: reasoning, text, calls.
func (c *Call) chatAssistantParts(in *chatMessage, content []skyl.Part) []skyl.Part {
	if given(in.FunctionCall) {
		c.untranslatable("messages.function_call")
	}
	if given(in.Audio) {
		c.untranslatable("messages.audio")
	}
	if in.Content.isText && in.Content.text == "" {
		content = nil
	}
	if in.Refusal != "" {
		content = append(content, skyl.Text{Text: in.Refusal})
	}
	var leading []skyl.Part
	for i, wire := range in.ToolCalls {
		if wire.Type != "" && wire.Type != "function" {
			c.untranslatable("messages.tool_calls.type=" + wire.Type)
			continue
		}
		c.require("messages.tool_calls.id", wire.ID != "")
		c.require("messages.tool_calls.function.name", wire.Function.Name != "")
		call, reasoning := c.toolCall(wire.ID, wire.Function.Name, []byte(wire.Function.Arguments))
		if i == 0 {
			leading, reasoning = reasoning, nil
		}
		content = append(append(content, reasoning...), call)
	}
	if text := cmp.Or(in.ReasoningContent, in.Reasoning); text != "" && leading == nil {
		leading = []skyl.Part{skyl.Reasoning{Text: text}}
	}
	if leading == nil {
		return content
	}
	return append(leading, content...)
}

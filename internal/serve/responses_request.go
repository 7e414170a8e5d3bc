package serve

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
)

// Responses is OpenAI's Responses protocol, with nothing stored.
type Responses struct{ openAI }

// Name implements [Dialect].
func (Responses) Name() string { return "responses" }

type responsesRequest struct {
	Model        string                   `json:"model"`
	Instructions string                   `json:"instructions"`
	Input        textOr[[]responsesInput] `json:"input"`
	MaxTokens    *int                     `json:"max_output_tokens"`
	Temperature  *float64                 `json:"temperature"`
	TopP         *float64                 `json:"top_p"`
	Stream       bool                     `json:"stream"`
	Tools        []struct {
		Type     string         `json:"type"`
		Function openAIFunction `json:",embed"`
	} `json:"tools"`
	ToolChoice        textOr[openAIToolChoice] `json:"tool_choice"`
	ParallelToolCalls *bool                    `json:"parallel_tool_calls"`
	Reasoning         struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	Text struct {
		Format struct {
			Type   string       `json:"type"`
			Schema openAISchema `json:",embed"`
		} `json:"format"`
		Rest jsontext.Value `json:",embed"`
	} `json:"text"`
	Include []string       `json:"include"`
	Store   bool           `json:"store"`
	Rest    jsontext.Value `json:",embed"`
}

var responsesSpare = spareFields{
	"metadata": mereHint, "client_metadata": mereHint, "user": mereHint, "safety_identifier": mereHint, "service_tier": mereHint,
	"prompt_cache_key": mereHint, "prompt_cache_options": mereHint, "prompt_cache_retention": mereHint, "stream_options": mereHint,
	"truncation": mereHint, "background": "false", "top_logprobs": "0",
}

type responsesInput struct {
	Type      string                       `json:"type"`
	ID        string                       `json:"id"`
	Role      string                       `json:"role"`
	Content   textOr[[]responsesInputPart] `json:"content"`
	Summary   []responsesInputPart         `json:"summary"`
	Encrypted string                       `json:"encrypted_content"`
	CallID    string                       `json:"call_id"`
	Name      string                       `json:"name"`
	// Arguments and Output have other shapes in the items of server-side tools.
	Arguments textOr[any]    `json:"arguments"`
	Output    jsontext.Value `json:"output"`
}

type responsesInputPart struct {
	Type       string        `json:"type"`
	Text       string        `json:"text"`
	Refusal    string        `json:"refusal"`
	ImageURL   string        `json:"image_url"`
	Detail     string        `json:"detail"`
	File       openAIFile    `json:",embed"`
	Breakpoint *cacheControl `json:"prompt_cache_breakpoint"`
}

// DecodeCount implements [Counter].
func (d Responses) DecodeCount(body []byte, sealer Sealer) (*Call, error) {
	return d.Decode(body, sealer)
}

// Decode implements [Dialect].
func (d Responses) Decode(body []byte, sealer Sealer) (*Call, error) {
	var in responsesRequest
	if err := unmarshal(body, &in); err != nil {
		return nil, err
	}
	c := newCall(d, sealer)
	c.require("model", in.Model != "")
	c.require("input", in.Input.isText || len(in.Input.value) > 0)
	c.Request.Model, c.Request.System, c.Stream, c.HideReasoning = in.Model, in.Instructions, in.Stream, in.Reasoning.Summary == ""
	c.setMaxTokens("max_output_tokens", in.MaxTokens)
	c.setSampling(in.Temperature, in.TopP, 2)
	for i := range in.Tools {
		if tool := &in.Tools[i]; tool.Type == "function" {
			c.addFunction(&tool.Function, nil)
		} else {
			c.require("tools.type", tool.Type != "")
			c.untranslatable("tools.type=" + tool.Type)
		}
	}
	c.setOpenAIToolChoice(&in.ToolChoice, in.ParallelToolCalls)
	c.setEffort("reasoning.effort", in.Reasoning.Effort)
	c.setOpenAIFormat("text.format", in.Text.Format.Type, &in.Text.Format.Schema)
	if in.Input.isText {
		c.Request.Messages = []skyl.Message{skyl.UserText(in.Input.text)}
	}
	for i := range in.Input.value {
		c.addResponsesItem(&in.Input.value[i])
	}
	if in.Store {
		c.hint("store")
	}
	if slices.Contains(in.Include, "message.output_text.logprobs") {
		c.untranslatable("include=message.output_text.logprobs")
	}
	c.sortSpare(in.Text.Rest, "text.", spareFields{"verbosity": mereHint})
	c.sortSpare(in.Rest, "", responsesSpare)
	return c.decoded()
}

func (c *Call) addResponsesItem(in *responsesInput) {
	switch {
	case in.Type == "message", in.Type == "" && in.Role != "":
		c.require("input.content", in.Content.given)
		switch parts, mark := c.responsesContent(&in.Content); in.Role {
		case "system", "developer":
			c.addSystemParts("input.content", parts, mark)
		case "user":
			c.Request.Messages = append(c.Request.Messages, skyl.Message{Role: skyl.RoleUser, Parts: parts, Cache: mark})
		case "assistant":
			c.addToTurn(parts...)
		default:
			c.unknownValue("input.role", in.Role)
		}
	case in.Type == "reasoning":
		c.addToTurn(c.responsesReasoning(in))
	case in.Type == "function_call":
		c.require("input.call_id", in.CallID != "")
		c.require("input.name", in.Name != "")
		call, _ := c.toolCall(in.CallID, in.Name, []byte(in.Arguments.text))
		c.addToTurn(call)
	case in.Type == "function_call_output":
		var output textOr[[]responsesInputPart]
		c.require("input.call_id", in.CallID != "")
		c.require("input.output", jsonx.Unmarshal(in.Output, &output) == nil && output.given)
		parts, mark := c.responsesContent(&output)
		c.Request.Messages = append(c.Request.Messages, skyl.Message{Role: skyl.RoleTool, Parts: []skyl.Part{toolResult(in.CallID, parts, false)}, Cache: mark})
	case in.Type == "item_reference", in.Type == "":
		c.require("input.type", in.ID != "")
		c.untranslatable("item_reference")
	default:
		c.untranslatable("input.type=" + in.Type)
	}
}

func (c *Call) responsesReasoning(in *responsesInput) skyl.Reasoning {
	c.require("input.summary", in.Summary != nil)
	var reasoning skyl.Reasoning
	summary := make([]object, len(in.Summary))
	for i, part := range in.Summary {
		reasoning.Text, summary[i] = reasoning.Text+part.Text, object{"type": part.Type, "text": part.Text}
	}
	item := object{"type": in.Type, "summary": summary, "encrypted_content": in.Encrypted}
	if in.ID != "" {
		item["id"] = in.ID
	}
	reasoning.Opaque = c.unsealItem(in.Encrypted, item)
	return reasoning
}

// addToTurn joins the model's consecutive items in one message.
func (c *Call) addToTurn(parts ...skyl.Part) {
	all := c.Request.Messages
	if last := len(all) - 1; last >= 0 && all[last].Role == skyl.RoleAssistant {
		all[last].Parts = append(all[last].Parts, parts...)
		return
	}
	c.Request.Messages = append(all, skyl.Message{Role: skyl.RoleAssistant, Parts: parts})
}

func (c *Call) responsesContent(content *textOr[[]responsesInputPart]) (parts []skyl.Part, mark *skyl.CacheMark) {
	if content.isText {
		return []skyl.Part{skyl.Text{Text: content.text}}, nil
	}
	for i := range content.value {
		part := &content.value[i]
		mark = cmp.Or(c.cacheMark(part.Breakpoint), mark)
		switch {
		case part.Type == "input_text", part.Type == "output_text", part.Type == "refusal":
			parts = append(parts, skyl.Text{Text: cmp.Or(part.Text, part.Refusal)})
		case part.Type == "input_image" && part.File.ID == "":
			parts = append(parts, c.image(part.ImageURL, part.Detail))
		case part.Type == "input_file", part.Type == "input_image":
			parts = c.appendFile(parts, &part.File)
		case part.Type == "", part.Type == "text":
			c.unknownValue("input.content.type", part.Type)
		default:
			c.untranslatable("input.content.type=" + part.Type)
		}
	}
	return parts, mark
}

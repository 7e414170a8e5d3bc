package converse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/jsonx"
	"github.com/skyl-go/skyl/internal/wire"
)

type message struct {
	Role    skyl.Role `json:"role"`
	Content []block   `json:"content"`
}

func (e *encoder) addMessages(messages []skyl.Message) error {
	e.body.Messages = make([]message, 0, len(messages))
	for _, m := range messages {
		var blocks, beside []block
		for _, part := range m.Parts {
			var err error
			if result, ok := part.(skyl.ToolResult); ok {
				blocks, beside, err = e.appendResult(blocks, beside, result)
			} else {
				blocks, err = e.appendPart(blocks, part)
			}
			if err != nil {
				return err
			}
		}
		role := skyl.RoleUser
		if m.Role == skyl.RoleAssistant {
			role = skyl.RoleAssistant
		}
		e.addBlocks(role, blocks)
		e.addBlocks(role, beside)
		if last := len(e.body.Messages) - 1; last >= 0 {
			e.body.Messages[last].Content = e.appendCachePoint(e.body.Messages[last].Content, m.Cache)
		}
	}
	if len(e.body.Messages) == 0 {
		return errors.New("the messages hold nothing to send")
	}
	return nil
}

// addBlocks joins blocks to the last message if it has their role, since roles must alternate.
func (e *encoder) addBlocks(role skyl.Role, blocks []block) {
	if len(blocks) == 0 {
		return
	}
	// Bedrock refuses a document with no text in its message.
	if slices.ContainsFunc(blocks, func(b block) bool { return b.Document != nil }) &&
		!slices.ContainsFunc(blocks, func(b block) bool { return b.Text != nil }) {
		blocks = appendText(blocks, "See the attached document.")
	}
	messages := e.body.Messages
	switch last := len(messages) - 1; {
	case last < 0 || messages[last].Role != role:
	case e.family.plainResults && messages[last].Content[0].ToolResult != nil:
		messages = append(messages, message{skyl.RoleAssistant, appendText(nil, "I have the results.")})
	default:
		messages[last].Content = append(messages[last].Content, blocks...)
		return
	}
	e.body.Messages = append(messages, message{role, blocks})
}

// appendText leaves out blank text, which Bedrock refuses.
func appendText(blocks []block, text string) []block {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Text: &text})
}

func (e *encoder) appendPart(blocks []block, part skyl.Part) ([]block, error) {
	switch p := part.(type) {
	case skyl.Text:
		return e.appendCitedText(blocks, p)
	case skyl.Image:
		image, err := imageBlock(p)
		return append(blocks, block{Image: image}), err
	case skyl.Document:
		document, err := e.documentBlock(p)
		return append(blocks, block{Document: document}), err
	case skyl.Reasoning:
		return e.appendReasoning(blocks, p)
	case skyl.ToolCall:
		if e.toolsAsText {
			e.out.Warn("Bedrock takes tool calls in the history only when tools are offered, so they were sent as text")
			return appendText(blocks, fmt.Sprintf("[Call %s of the tool %s: %s]", p.ID, p.Name, p.Arguments)), nil
		}
		return append(blocks, block{ToolUse: &toolUse{ID: p.ID, Name: p.Name, Input: jsontext.Value(p.Arguments)}}), nil
	case skyl.Opaque:
		return e.appendOpaque(blocks, p)
	default:
		return nil, wire.Unsupported("Bedrock cannot take a %T here", part)
	}
}

// readable reports whether the model can read o: one Bedrock provider serves the models of many makers.
func (e *encoder) readable(o *skyl.Opaque) bool {
	issuer := makerOf(o.Model)
	if issuer == "" || e.maker == "" || issuer == e.maker {
		return true
	}
	e.out.Warn("reasoning or other data that only models of %s can read was left out of the history", issuer)
	return false
}

func readAttachment(o *skyl.Opaque) (attached attachment, err error) {
	if o.Data != "" && jsonx.Unmarshal([]byte(o.Data), &attached) != nil {
		err = errors.New("the opaque Data of a part is not as Bedrock issued it")
	}
	return attached, err
}

func (e *encoder) appendCitedText(blocks []block, text skyl.Text) ([]block, error) {
	if text.Opaque == nil || !e.readable(text.Opaque) {
		return appendText(blocks, text.Text), nil
	}
	attached, err := readAttachment(text.Opaque)
	if len(attached.Citations) == 0 {
		return appendText(blocks, text.Text), err
	}
	return append(blocks, block{Cited: &citedText{Content: appendText(nil, text.Text), Citations: attached.Citations}}), err
}

func (e *encoder) appendReasoning(blocks []block, r skyl.Reasoning) ([]block, error) {
	if !e.readable(r.Opaque) {
		return blocks, nil
	}
	attached, err := readAttachment(r.Opaque)
	switch {
	case err != nil:
		return nil, err
	case e.family.noReasoningInput || attached.empty() && (r.Text == "" || e.family.thinking == thinkingClaude):
		e.out.Warn("reasoning that this model does not take back was left out of the history")
		return blocks, nil
	case len(attached.Redacted) > 0:
		return append(blocks, block{Reasoning: &reasoning{Redacted: attached.Redacted}}), nil
	default:
		return append(blocks, block{Reasoning: &reasoning{Text: &reasoningText{r.Text, attached.Signature}}}), nil
	}
}

func (e *encoder) appendOpaque(blocks []block, o skyl.Opaque) ([]block, error) {
	if !e.readable(&o) {
		return blocks, nil
	}
	var members jsonx.Object
	if err := jsonx.Unmarshal([]byte(o.Data), &members); err != nil || len(members) == 0 {
		return nil, errors.New("the Data of an Opaque part is not a content block")
	}
	if e.toolsAsText && (members.Get("toolUse") != nil || members.Get("toolResult") != nil) {
		e.out.Warn("Bedrock takes server-side tool blocks only when tools are offered, so they were left out of the history")
		return blocks, nil
	}
	return append(blocks, block{Other: jsontext.Value(o.Data)}), nil
}

// appendResult adds a result to blocks, and what the result cannot hold to beside, which follows all results.
func (e *encoder) appendResult(blocks, beside []block, result skyl.ToolResult) (_, _ []block, err error) {
	text := result.Content
	if result.IsError && (e.family.plainResults || e.toolsAsText || strings.TrimSpace(text) == "") {
		text = "Error: " + cmp.Or(strings.TrimSpace(text), "the tool failed")
	}
	if e.toolsAsText {
		text = fmt.Sprintf("[Result of call %s: %s]", result.CallID, text)
	}
	content := appendText(nil, text)
	for _, part := range result.Parts {
		if _, isDocument := part.(skyl.Document); isDocument && e.family.noResultDocuments {
			beside, err = e.appendPart(beside, part)
		} else if cited, ok := part.(skyl.Text); ok {
			content = appendText(content, cited.Text)
		} else {
			content, err = e.appendPart(content, part)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if e.toolsAsText {
		return append(blocks, content...), beside, nil
	}
	sent := &toolResult{ID: result.CallID, Content: content}
	if len(content) == 0 {
		sent.Content = []block{{Text: new("")}}
	}
	if result.IsError && !e.family.plainResults {
		sent.Status = "error"
	}
	return append(blocks, block{ToolResult: sent}), beside, nil
}

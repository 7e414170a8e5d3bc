package provider_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"github.com/skyl-go/skyl/sandbox"
)

type object = map[string]any

func converseFrame(kind, name string, payload any) string {
	var frame strings.Builder
	message := eventstream.Message{Payload: must(json.Marshal(payload))}
	message.Headers.Set(":message-type", eventstream.StringValue(kind))
	message.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	if err := eventstream.NewEncoder().Encode(&frame, message); err != nil {
		panic(err)
	}
	return frame.String()
}

// converseHost stands in for Bedrock: it puts each request to the sandbox as Messages, which checks
// ids and signatures, and gives the answer in Converse's form.
func converseHost(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Messages []struct {
			Role    string
			Content []struct {
				Text    string
				Image   *struct{ Source struct{ Bytes string } }
				ToolUse *struct {
					ToolUseID, Name string
					Input           any
				}
				ToolResult *struct {
					ToolUseID string
					Content   []struct{ Text string }
				}
				ReasoningContent *struct {
					ReasoningText struct{ Text, Signature string }
				}
			}
		}
		InferenceConfig struct{ MaxTokens int }
		ToolConfig      struct {
			Tools []struct {
				ToolSpec struct {
					Name        string
					InputSchema struct{ JSON any }
				}
			}
		}
		OutputConfig struct {
			TextFormat struct {
				Structure struct{ JSONSchema struct{ Schema string } }
			}
		}
		AdditionalModelRequestFields struct{ Thinking any }
	}
	if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var turns, tools []object
	for _, m := range in.Messages {
		var blocks []object
		for _, b := range m.Content {
			switch {
			case b.Image != nil:
				blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": b.Image.Source.Bytes}})
			case b.ToolUse != nil:
				blocks = append(blocks, object{"type": "tool_use", "id": b.ToolUse.ToolUseID, "name": b.ToolUse.Name, "input": b.ToolUse.Input})
			case b.ToolResult != nil:
				blocks = append(blocks, object{"type": "tool_result", "tool_use_id": b.ToolResult.ToolUseID, "content": b.ToolResult.Content[0].Text})
			case b.ReasoningContent != nil:
				blocks = append(blocks, object{"type": "thinking", "thinking": b.ReasoningContent.ReasoningText.Text, "signature": b.ReasoningContent.ReasoningText.Signature})
			default:
				blocks = append(blocks, object{"type": "text", "text": b.Text})
			}
		}
		turns = append(turns, object{"role": m.Role, "content": blocks})
	}
	for _, tool := range in.ToolConfig.Tools {
		tools = append(tools, object{"name": tool.ToolSpec.Name, "input_schema": tool.ToolSpec.InputSchema.JSON})
	}
	body := object{"model": "m", "max_tokens": in.InferenceConfig.MaxTokens, "messages": turns, "tools": tools, "thinking": in.AdditionalModelRequestFields.Thinking}
	if schema := in.OutputConfig.TextFormat.Structure.JSONSchema.Schema; schema != "" {
		body["output_format"] = object{"schema": json.RawMessage(schema)}
	}
	inner, answer := httptest.NewRequest(http.MethodPost, "/v1/messages", bytes.NewReader(must(json.Marshal(body)))), httptest.NewRecorder()
	inner.Header = http.Header{"Anthropic-Version": {"1"}, "Authorization": r.Header["Authorization"]}
	sandbox.NewHandler().ServeHTTP(answer, inner)
	if w.WriteHeader(answer.Code); answer.Code != http.StatusOK {
		fmt.Fprint(w, answer.Body)
		return
	}
	fmt.Fprint(w, asConverse(answer.Body.Bytes(), strings.HasSuffix(r.URL.Path, "-stream")))
}

func asConverse(answer []byte, streamed bool) string {
	var in struct {
		Content []struct {
			Type, Text, Thinking, Signature, ID, Name string
			Input                                     json.RawMessage
		}
		Stop  string `json:"stop_reason"`
		Usage object
	}
	if err := json.Unmarshal(answer, &in); err != nil {
		panic(err)
	}
	var blocks []object
	events := converseFrame("event", "messageStart", object{"role": "assistant"})
	for i, b := range in.Content {
		block, change := object{"text": b.Text}, object{"text": b.Text}
		switch b.Type {
		case "thinking":
			thought := object{"text": b.Thinking, "signature": b.Signature}
			block, change = object{"reasoningContent": object{"reasoningText": thought}}, object{"reasoningContent": thought}
		case "tool_use":
			block, change = object{"toolUse": object{"toolUseId": b.ID, "name": b.Name, "input": b.Input}}, object{"toolUse": object{"input": string(b.Input)}}
			events += converseFrame("event", "contentBlockStart", object{"contentBlockIndex": i, "start": object{"toolUse": object{"toolUseId": b.ID, "name": b.Name}}})
		}
		blocks = append(blocks, block)
		events += converseFrame("event", "contentBlockDelta", object{"contentBlockIndex": i, "delta": change}) +
			converseFrame("event", "contentBlockStop", object{"contentBlockIndex": i})
	}
	usage := object{"inputTokens": in.Usage["input_tokens"], "outputTokens": in.Usage["output_tokens"]}
	if streamed {
		return events + converseFrame("event", "messageStop", object{"stopReason": in.Stop}) + converseFrame("event", "metadata", object{"usage": usage})
	}
	return string(must(json.Marshal(object{"output": object{"message": object{"role": "assistant", "content": blocks}}, "stopReason": in.Stop, "usage": usage})))
}

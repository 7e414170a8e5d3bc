package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/skyl-go/skyl"
)

const (
	weatherQuestion = "What is the weather in Paris? Use get_weather once, then give me the temperature in digits."
	temperature     = "17" // which an answer can only have from the tool
)

func weatherTool() skyl.Tool {
	return skyl.Tool{
		Name: "get_weather", Description: "Returns the weather in a city.",
		Parameters: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
	}
}

func (b behaviour) weatherRequest() *skyl.Request {
	req := question(b.Model, weatherQuestion)
	req.Tools = []skyl.Tool{weatherTool()}
	return req
}

func (b behaviour) tools(ctx context.Context, m mode) error {
	req := b.weatherRequest()
	resp, err := b.turn(ctx, m, req, skyl.StopToolUse)
	if err != nil {
		return err
	}
	return b.answerCalls(ctx, m, req, resp)
}

func (b behaviour) reasoning(ctx context.Context, m mode) error {
	req := b.weatherRequest()
	req.Thinking, req.MaxTokens = &skyl.Thinking{Effort: skyl.EffortHigh}, 32000
	req.Messages[0] = skyl.UserText("First work out which European capital has had the most Summer Olympics since 1900. " + weatherQuestion)
	resp, err := b.turn(ctx, m, req, skyl.StopToolUse)
	if err != nil {
		return err
	}
	reasoned := resp.Usage.ReasoningTokens > 0
	for _, part := range resp.Message.Parts {
		if thought, ok := part.(skyl.Reasoning); ok {
			if reasoned = true; thought.Opaque == nil || thought.Opaque.Provider != b.Provider.Name() {
				return errors.New("a Reasoning part has no Opaque with the provider's name")
			}
		}
	}
	if !reasoned {
		return errors.New("the turn has neither a Reasoning part nor reasoning tokens")
	}
	return b.answerCalls(ctx, m, req, resp)
}

// answerCalls saves and loads the turn, answers its calls, and wants the result in the next turn.
func (b behaviour) answerCalls(ctx context.Context, m mode, req *skyl.Request, resp *skyl.Response) error {
	saved, err := json.Marshal(append(req.Messages, resp.Message))
	if err != nil {
		return err
	}
	next := *req
	next.Messages = nil
	if err := json.Unmarshal(saved, &next.Messages); err != nil {
		return err
	}
	if len(resp.ToolCalls()) == 0 {
		return errors.New("the turn stopped for tool use and has no call")
	}
	seen := map[string]bool{"": true}
	for _, call := range resp.ToolCalls() {
		var arguments struct{ City *string }
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil || arguments.City == nil || call.Incomplete || call.Name != weatherTool().Name {
			return fmt.Errorf("want a whole call of get_weather with a city, got %s(%s)", call.Name, call.Arguments)
		}
		if seen[call.ID] {
			return fmt.Errorf("the call id %q is empty or used twice", call.ID)
		}
		seen[call.ID] = true
		next.Messages = append(next.Messages, skyl.ToolResultMessage(call.ID, temperature+" degrees Celsius"))
	}
	_, err = b.wantTemperature(ctx, m, &next)
	return err
}

func (b behaviour) wantTemperature(ctx context.Context, m mode, req *skyl.Request) (*skyl.Response, error) {
	resp, err := b.turn(ctx, m, req, skyl.StopEndTurn)
	if err != nil {
		return nil, fmt.Errorf("after the tool's result: %w", err)
	}
	if !strings.Contains(resp.Text(), temperature) {
		return nil, fmt.Errorf("the tool said %s degrees, and the answer is %q", temperature, resp.Text())
	}
	return resp, nil
}

func foreignHistory() []skyl.Message {
	foreign := &skyl.Opaque{Protocol: "another protocol", Provider: "another provider", Data: "c2lnbmF0dXJl"}
	call := func(id, city string) skyl.ToolCall {
		return skyl.ToolCall{ID: id, Name: weatherTool().Name, Arguments: fmt.Appendf(nil, `{"city":%q}`, city), Opaque: foreign}
	}
	return []skyl.Message{
		skyl.UserText(weatherQuestion),
		{Role: skyl.RoleAssistant, Parts: []skyl.Part{
			skyl.Reasoning{Text: "The tool knows.", Opaque: foreign},
			call("functions.get_weather:0", "Paris, France"), call("functions.get_weather:1", "Pariss"),
		}},
		skyl.ToolErrorMessage("functions.get_weather:1", "There is no such city."),
		skyl.ToolResultMessage("functions.get_weather:0", temperature+" degrees Celsius"),
	}
}

func (b behaviour) foreignHistory(ctx context.Context) error {
	req := b.weatherRequest()
	req.Messages = foreignHistory()
	resp, err := b.wantTemperature(ctx, plain, req)
	if err == nil && len(resp.Warnings) == 0 {
		return errors.New("the response has no warning about the other provider's reasoning")
	}
	return err
}

package peers

import (
	"context"
	"errors"
	"io"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/skyl-go/skyl"
)

func newCommunity(host Host) *openai.Client {
	config := openai.DefaultConfig(host.Key)
	config.BaseURL = host.URL + "/v1"
	if host.HTTP != nil {
		config.HTTPClient = host.HTTP
	}
	return openai.NewClientWithConfig(config)
}

type receiver[E any] interface {
	Recv() (E, error)
	Close() error
}

func receive[E any](stream receiver[E], text func(E) string) (string, error) {
	var all strings.Builder
	for {
		event, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return all.String(), stream.Close()
		} else if err != nil {
			return all.String(), errors.Join(err, stream.Close())
		}
		all.WriteString(text(event))
	}
}

func function(tool skyl.Tool) openai.FunctionDefinition {
	return openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters}
}

func communityChat(host Host) Client {
	client := newCommunity(host)
	return func(req *skyl.Request) Call {
		params := openai.ChatCompletionRequest{Model: req.Model, MaxCompletionTokens: req.MaxTokens}
		for _, m := range req.Messages {
			params.Messages = append(params.Messages, openai.ChatCompletionMessage{Role: string(m.Role), Content: m.Text()})
		}
		for _, tool := range req.Tools {
			params.Tools = append(params.Tools, openai.Tool{Type: openai.ToolTypeFunction, Function: new(function(tool))})
		}
		return Call{
			Complete: func(ctx context.Context) (string, error) {
				answer, err := client.CreateChatCompletion(ctx, params)
				if err != nil || len(answer.Choices) == 0 {
					return "", err
				}
				return answer.Choices[0].Message.Content, nil
			},
			Stream: func(ctx context.Context) (string, error) {
				stream, err := client.CreateChatCompletionStream(ctx, params)
				if err != nil {
					return "", err
				}
				return receive(stream, func(chunk openai.ChatCompletionStreamResponse) string {
					if len(chunk.Choices) == 0 {
						return ""
					}
					return chunk.Choices[0].Delta.Content
				})
			},
		}
	}
}

func communityResponses(host Host) Client {
	client := newCommunity(host)
	return func(req *skyl.Request) Call {
		var input []openai.ResponseInputMessage
		for _, m := range req.Messages {
			input = append(input, openai.ResponseInputMessage{Role: string(m.Role), Content: m.Text()})
		}
		params := openai.CreateResponseRequest{Model: req.Model, MaxOutputTokens: req.MaxTokens, Input: input}
		for _, tool := range req.Tools {
			params.Tools = append(params.Tools, openai.NewResponseFunctionTool(function(tool)))
		}
		return Call{
			Complete: func(ctx context.Context) (string, error) {
				answer, err := client.CreateResponse(ctx, params)
				return answer.GetOutputText(), err
			},
			Stream: func(ctx context.Context) (string, error) {
				stream, err := client.CreateResponseStream(ctx, params)
				if err != nil {
					return "", err
				}
				return receive(stream, func(event openai.ResponseStreamEvent) string {
					if event.Type != "response.output_text.delta" {
						return ""
					}
					return event.Delta
				})
			},
		}
	}
}

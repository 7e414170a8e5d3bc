package peers

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/genai"

	"github.com/skyl-go/skyl"
)

// NewGenAI returns genai's client for host. It never retries unless Retries is set.
func NewGenAI(host Host) *genai.Client {
	config := &genai.ClientConfig{APIKey: host.Key, Backend: genai.BackendGeminiAPI, HTTPClient: host.HTTP, HTTPOptions: genai.HTTPOptions{BaseURL: host.URL}}
	if host.Retries != nil {
		config.HTTPOptions.RetryOptions = &genai.HTTPRetryOptions{Attempts: new(int32(*host.Retries + 1))}
	}
	client, err := genai.NewClient(context.Background(), config)
	if err != nil {
		panic(err) // only without a key
	}
	return client
}

func genAI(host Host) Client {
	models := NewGenAI(host).Models
	return func(req *skyl.Request) Call {
		contents, config := geminiParams(req)
		// each passes every part of the answer to take.
		each := func(ctx context.Context, contents []*genai.Content, streamed bool, take func(*genai.Part)) error {
			read := func(answer *genai.GenerateContentResponse, err error) error {
				if err == nil && len(answer.Candidates) > 0 && answer.Candidates[0].Content != nil {
					for _, part := range answer.Candidates[0].Content.Parts {
						take(part)
					}
				}
				return err
			}
			if !streamed {
				return read(models.GenerateContent(ctx, req.Model, contents, config))
			}
			for answer, err := range models.GenerateContentStream(ctx, req.Model, contents, config) {
				if read(answer, err) != nil {
					return err
				}
			}
			return nil
		}
		text := func(ctx context.Context, contents []*genai.Content, streamed bool) (string, error) {
			var all strings.Builder
			err := each(ctx, contents, streamed, func(part *genai.Part) {
				if !part.Thought {
					all.WriteString(part.Text)
				}
			})
			return all.String(), err
		}
		return Call{
			Complete: func(ctx context.Context) (string, error) { return text(ctx, contents, false) },
			Stream:   func(ctx context.Context) (string, error) { return text(ctx, contents, true) },
			UseTools: func(ctx context.Context, streamed bool) (string, error) {
				turn, results := &genai.Content{Role: genai.RoleModel}, &genai.Content{Role: genai.RoleUser}
				err := each(ctx, contents, streamed, func(part *genai.Part) {
					if part.Text != "" || part.FunctionCall != nil || part.ThoughtSignature != nil {
						turn.Parts = append(turn.Parts, part)
					}
					if call := part.FunctionCall; call != nil {
						result := &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": ToolOutput}}
						results.Parts = append(results.Parts, &genai.Part{FunctionResponse: result})
					}
				})
				if err != nil {
					return "", err
				}
				return text(ctx, append(slices.Clip(contents), turn, results), streamed)
			},
		}
	}
}

func geminiParams(req *skyl.Request) (contents []*genai.Content, config *genai.GenerateContentConfig) {
	config = &genai.GenerateContentConfig{MaxOutputTokens: int32(req.MaxTokens)}
	if req.System != "" {
		config.SystemInstruction = &genai.Content{Parts: []*genai.Part{genai.NewPartFromText(req.System)}}
	}
	for _, m := range req.Messages {
		parts := content(m, genai.NewPartFromText, func(image skyl.Image) *genai.Part { return genai.NewPartFromBytes(image.Data, image.MediaType) })
		contents = append(contents, genai.NewContentFromParts(parts, map[skyl.Role]genai.Role{skyl.RoleUser: genai.RoleUser, skyl.RoleAssistant: genai.RoleModel}[m.Role]))
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range req.Tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Parameters})
	}
	if functions != nil {
		config.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	if req.Thinking != nil {
		config.ThinkingConfig = &genai.ThinkingConfig{IncludeThoughts: true, ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(string(req.Thinking.Effort)))}
	}
	return contents, config
}

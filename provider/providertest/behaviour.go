package providertest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"
	"strings"
	"sync"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/schemacheck"
)

const capitalQuestion = "Which country has Paris as its capital? Name both."

func behaviourChecks(target Target) []check {
	b := behaviour{target}
	checks := []check{
		{"text", "an answer has its text, stop reason, usage, model and provider", inBothModes(b.text)},
		{"max-tokens", "an answer that reaches MaxTokens stops with StopMaxTokens", inBothModes(b.maxTokens)},
		{"tools", "a tool call has an id and JSON arguments, and its turn can be saved and answered", inBothModes(b.tools)},
		{"foreign-history", "a history from another provider is accepted, with a warning for what was left out", b.foreignHistory},
		{"reasoning", "reasoning is reported, names its issuer, and can be saved and sent back", inBothModes(b.reasoning)},
		{"structured-output", "with a ResponseFormat the text is JSON that fits the schema", inBothModes(b.structuredOutput)},
		{"image", "an image reaches the model, and so counts as input", b.image},
		{"concurrency", "a provider and a request may be shared by concurrent calls", b.concurrency},
		{"cancelled-context", "a call whose context has ended returns that context's error", inBothModes(b.cancelledContext)},
		{"models", "Models lists ids, each once, or is ErrUnsupported", b.models},
	}
	if _, ok := target.Provider.(skyl.TokenCounter); ok {
		checks = append(checks, check{"count-tokens", "CountTokens grows with the request, or is ErrUnsupported", b.countTokens})
	}
	if target.EmbedModel != "" {
		checks = append(checks, check{"embeddings", "Embed returns one vector an input, in their order", b.embeddings})
	}
	return checks
}

type behaviour struct{ Target }

// turn gets an answer that must be whole in form, and stop for that reason.
func (b behaviour) turn(ctx context.Context, m mode, req *skyl.Request, want skyl.StopReason) (*skyl.Response, error) {
	resp, err := m.call(ctx, b.Provider, req)
	if err != nil {
		return nil, err
	}
	switch u := resp.Usage; {
	case resp.StopReason != want:
		return nil, fmt.Errorf("the StopReason is %q (the host said %q), want %q", resp.StopReason, resp.RawStopReason, want)
	case resp.Message.Role != skyl.RoleAssistant:
		return nil, fmt.Errorf("the message has the Role %q", resp.Message.Role)
	case resp.Provider == "" || resp.Provider != b.Provider.Name() || resp.Model == "":
		return nil, fmt.Errorf("the response names the provider %q and the model %q, and Name() is %q", resp.Provider, resp.Model, b.Provider.Name())
	case u.InputTokens <= 0 || u.OutputTokens <= 0 && want != skyl.StopMaxTokens:
		return nil, fmt.Errorf("the usage is missing: %+v", u)
	case u.CacheReadTokens+u.CacheWriteTokens > u.InputTokens || u.ReasoningTokens > u.OutputTokens:
		return nil, fmt.Errorf("input must include cached tokens, and output reasoning tokens: %+v", u)
	}
	return resp, nil
}

func (b behaviour) text(ctx context.Context, m mode) error {
	req := question(b.Model, capitalQuestion)
	req.System = "Answer in English."
	resp, err := b.turn(ctx, m, req, skyl.StopEndTurn)
	if err == nil && !strings.Contains(resp.Text(), "Paris") {
		return fmt.Errorf("%q was answered with %q", capitalQuestion, resp.Text())
	}
	return err
}

func (b behaviour) maxTokens(ctx context.Context, m mode) error {
	req := question(b.Model, "Write an essay of a thousand words about "+strings.Repeat("rivers, lakes, seas and ", 8)+"rain.")
	req.MaxTokens = 16 // the least that every host takes
	_, err := b.turn(ctx, m, req, skyl.StopMaxTokens)
	return err
}

func (b behaviour) structuredOutput(ctx context.Context, m mode) error {
	const schema = `{"type":"object","properties":{"city":{"type":"string"},"size":{"type":"string","enum":["small","large"]}},` +
		`"required":["city","size"],"additionalProperties":false}`
	fits, err := schemacheck.Compile(schema)
	if err != nil {
		return err
	}
	req := question(b.Model, capitalQuestion)
	req.ResponseFormat = &skyl.ResponseFormat{Name: "capital", Schema: json.RawMessage(schema)}
	resp, err := b.turn(ctx, m, req, skyl.StopEndTurn)
	if err != nil {
		return err
	}
	if err := fits.Validate(resp.Text()); err != nil {
		return fmt.Errorf("the answer %q: %w", resp.Text(), err)
	}
	return nil
}

func (b behaviour) image(ctx context.Context) error {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))); err != nil {
		return err
	}
	const caption = "What colour is this?"
	req := question(b.Model, caption)
	without, err := b.turn(ctx, plain, req, skyl.StopEndTurn)
	if err != nil {
		return err
	}
	req.Messages[0] = skyl.UserImage("image/png", picture.Bytes(), caption)
	with, err := b.turn(ctx, plain, req, skyl.StopEndTurn)
	if err == nil && with.Usage.InputTokens <= without.Usage.InputTokens {
		return fmt.Errorf("the input was %d tokens with the image and %d without", with.Usage.InputTokens, without.Usage.InputTokens)
	}
	return err
}

func (b behaviour) concurrency(ctx context.Context) error {
	req := question(b.Model, capitalQuestion)
	modes := []mode{plain, streamed, plain, streamed}
	failures := make([]error, len(modes))
	var wg sync.WaitGroup
	for i, m := range modes {
		wg.Go(func() {
			failures[i] = guarded(func() error {
				_, err := b.turn(ctx, m, req, skyl.StopEndTurn)
				return err
			})
		})
	}
	wg.Wait()
	return errors.Join(failures...)
}

func (b behaviour) cancelledContext(ctx context.Context, m mode) error {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := m.call(ctx, b.Provider, question(b.Model, capitalQuestion)); !errors.Is(err, context.Canceled) {
		return fmt.Errorf("got %s", describe(err))
	}
	return nil
}

func unlessUnsupported(err error) error {
	if errors.Is(err, skyl.ErrUnsupported) {
		return nil
	}
	return err
}

func (b behaviour) models(ctx context.Context) error {
	models, err := b.Provider.Models(ctx)
	if err != nil {
		return unlessUnsupported(err)
	}
	if len(models) == 0 {
		return errors.New("the list is empty")
	}
	seen := map[string]bool{}
	for _, model := range models {
		if model.ID == "" || seen[model.ID] {
			return fmt.Errorf("the id %q is empty or listed twice", model.ID)
		}
		seen[model.ID] = true
	}
	return nil
}

func (b behaviour) countTokens(ctx context.Context) error {
	var counts [2]int
	for i, text := range []string{capitalQuestion, strings.Repeat(capitalQuestion+" ", 20)} {
		var err error
		if counts[i], err = b.Provider.(skyl.TokenCounter).CountTokens(ctx, question(b.Model, text)); err != nil {
			return unlessUnsupported(err)
		}
	}
	if counts[0] <= 0 || counts[1] <= counts[0] {
		return fmt.Errorf("a question counts %d tokens, and twenty of it %d", counts[0], counts[1])
	}
	return nil
}

func (b behaviour) embeddings(ctx context.Context) error {
	embedder, ok := b.Provider.(skyl.Embedder)
	if !ok {
		return errors.New("the Target has an EmbedModel, and its provider is no skyl.Embedder")
	}
	const first, other = "The river floods in spring.", "Invoices are due on Friday."
	inputs := []string{first, first, other}
	// A Client splits the inputs for a model that takes one at a time.
	if _, limited := embedder.(skyl.EmbedLimiter); limited {
		embedder = skyl.New(b.Provider, skyl.WithMaxRetries(0))
	}
	resp, err := embedder.Embed(ctx, &skyl.EmbedRequest{Model: b.EmbedModel, Inputs: inputs})
	if err != nil {
		return err
	}
	v := resp.Vectors
	if len(v) != len(inputs) || slices.ContainsFunc(v, func(one []float32) bool { return len(one) == 0 || len(one) != len(v[0]) }) {
		return fmt.Errorf("want %d vectors of one length, got %d or uneven ones", len(inputs), len(v))
	}
	if 10*distance(v[0], v[1]) >= distance(v[0], v[2]) {
		return errors.New("the vectors of two equal inputs are no closer than those of two different ones")
	}
	return nil
}

func distance(a, b []float32) (squared float32) {
	for i := range a {
		squared += (a[i] - b[i]) * (a[i] - b[i])
	}
	return squared
}

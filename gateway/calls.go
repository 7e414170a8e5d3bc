package gateway

import (
	"errors"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/relay"
	"github.com/skyl-go/skyl/internal/serve"
)

func (x *exchange) generate() error {
	call, req, err := x.readCall(x.dialect.Decode)
	if err != nil {
		return err
	}
	if err := x.admit(req.EstimateInputTokens, req.MaxTokens); err != nil {
		return err
	}
	ctx := relay.With(x.ctx, &x.relay)
	if call.Stream {
		return x.stream(ctx, call, req)
	}
	resp, err := x.route.client.Complete(ctx, req)
	if err != nil {
		return err
	}
	if resp.RequestID != "" {
		x.w.Header()["Skyl-Upstream-Request-Id"] = []string{resp.RequestID}
	}
	if x.relay.Relayed {
		return x.answer(resp.Raw)
	}
	x.relay.Warnings = resp.Warnings
	body, err := x.dialect.Encode(call, resp)
	if err != nil {
		return err
	}
	return x.answer(body)
}

func (x *exchange) countTokens() error {
	counter := serve.Messages{}
	call, req, err := x.readCall(counter.DecodeCount)
	if err != nil {
		return err
	}
	if err := x.admit(func() int { return 0 }, 1); err != nil {
		return err
	}
	tokens, err := x.route.client.CountTokens(relay.With(x.ctx, &x.relay), req)
	if errors.Is(err, skyl.ErrUnsupported) && len(call.Request.Messages) > 0 {
		x.warn("the count is an estimate, since the provider cannot count these tokens")
		tokens, err = call.Request.EstimateInputTokens(), nil
	}
	if err != nil {
		return err
	}
	return x.answer(counter.EncodeCount(tokens))
}

func (x *exchange) embed() error {
	body, err := x.readBody()
	if err != nil {
		return err
	}
	call, err := serve.DecodeEmbeddings(body)
	if err != nil {
		return err
	}
	if err := x.choose(call.Request.Model); err != nil {
		return err
	}
	req := call.Request
	req.Model, x.hints = x.route.targets[0].model, call.Hints
	if err := x.admit(func() int { return estimateOf(body) }, 1); err != nil {
		return err
	}
	resp, err := x.route.client.Embed(x.ctx, &req)
	if err == nil {
		body, err = serve.EncodeEmbeddings(call, resp)
	}
	if err != nil {
		return err
	}
	return x.answer(body)
}

func estimateOf(body []byte) int { return (&skyl.Request{System: string(body)}).EstimateInputTokens() }

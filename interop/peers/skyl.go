package peers

import (
	"context"
	"slices"
	"strings"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/sandbox"
)

// Skyl returns the full client on protocol.
func Skyl(protocol sandbox.Protocol, opts ...skyl.Option) Peer {
	return Peer{"skyl", protocol, func(host Host) Client {
		opts := slices.Clip(opts)
		if host.Retries != nil {
			opts = append(opts, skyl.WithMaxRetries(*host.Retries))
		}
		client := skyl.New(workload.Provider(protocol, host.URL, host.Key, host.HTTP), opts...)
		return func(req *skyl.Request) Call { return SkylCall(client, req) }
	}}
}

// SkylCall returns req as a call of client.
func SkylCall(client *skyl.Client, req *skyl.Request) Call {
	text := func(resp *skyl.Response, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return resp.Text(), nil
	}
	return Call{
		Complete: func(ctx context.Context) (string, error) { return text(client.Complete(ctx, req)) },
		Stream: func(ctx context.Context) (string, error) {
			stream, err := client.Stream(ctx, req)
			if err != nil {
				return "", err
			}
			defer stream.Close()
			var all strings.Builder
			for stream.Next() {
				if event := stream.Event(); event.Type == skyl.EventTextDelta {
					all.WriteString(event.Text)
				}
			}
			return all.String(), stream.Err()
		},
		UseTools: func(ctx context.Context, streamed bool) (string, error) {
			next := *req
			ask := func() (*skyl.Response, error) {
				if !streamed {
					return client.Complete(ctx, &next)
				}
				stream, err := client.Stream(ctx, &next)
				if err != nil {
					return nil, err
				}
				return skyl.CollectStream(stream, "", "")
			}
			first, err := ask()
			if err != nil {
				return "", err
			}
			next.Messages = append(slices.Clip(next.Messages), first.Message)
			for _, call := range first.ToolCalls() {
				next.Messages = append(next.Messages, skyl.ToolResultMessage(call.ID, ToolOutput))
			}
			return text(ask())
		},
	}
}

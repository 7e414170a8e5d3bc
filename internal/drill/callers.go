package drill

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/clock"
	"github.com/skyl-go/skyl/provider/openaicompat"
	"github.com/skyl-go/skyl/sandbox"
)

func providerAt(server *sandbox.Server) skyl.Provider {
	return openaicompat.New(openaicompat.WithBaseURL(server.URL+"/v1"), openaicompat.WithAPIKey(sandbox.Key), openaicompat.WithHTTPClient(server.Client()))
}

// Client returns a caller that is a [skyl.Client] of the primary provider.
func Client(hosts Hosts, opts ...skyl.Option) Caller {
	client := skyl.New(providerAt(hosts.Primary), opts...)
	return func(ctx context.Context, prompt string) error {
		req := &skyl.Request{Model: "sandbox-echo", Messages: []skyl.Message{skyl.UserText(prompt)}}
		if !hosts.streamed {
			_, err := client.Complete(ctx, req)
			return err
		}
		stream, err := client.Stream(ctx, req)
		if err == nil {
			_, err = skyl.CollectStream(stream, "", "")
		}
		return err
	}
}

// FixedBackoff returns the baseline: a caller that waits exactly min(base × 2ⁿ, most), or exactly
// as long as the provider asks.
func FixedBackoff(hosts Hosts, retries int, base, most time.Duration) Caller {
	attempt := Client(hosts, skyl.WithMaxRetries(0))
	return func(ctx context.Context, prompt string) error {
		for n, delay := 0, min(base, most); ; n, delay = n+1, min(delay, most/2)*2 {
			err := attempt(ctx, prompt)
			failure, ok := errors.AsType[*skyl.Error](err)
			if !ok || n == retries {
				return err
			}
			if err := clock.Sleep(ctx, cmp.Or(failure.RetryAfter, delay)); err != nil {
				return err
			}
		}
	}
}

//go:build unix

package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func BenchmarkOpenStreams(b *testing.B) {
	const (
		streams = 5000
		body    = `{"model":"anthropic/sandbox-stream-stall","stream":true,"messages":[{"role":"user","content":"Hello."}]}`
	)
	upstream, _ := serving(b, "", "sandbox", "--quiet")
	for b.Loop() {
		url, gateway := serving(b, "SKYL_AUTH_TOKEN=key ANTHROPIC_API_KEY=sandbox-key ANTHROPIC_BASE_URL="+upstream, "serve")
		var open []io.Closer
		for range streams {
			req := must(http.NewRequest(http.MethodPost, url+"/v1/chat/completions", strings.NewReader(body)))
			req.Header.Set("X-Api-Key", "key")
			resp, err := http.DefaultClient.Do(req) //nolint:bodyclose // held open until all are
			if err != nil || resp.StatusCode != http.StatusOK {
				b.Fatal(resp, err)
			}
			open = append(open, resp.Body)
		}
		_, _ = gateway.Process.Kill(), gateway.Wait()
		b.ReportMetric(peakMB(gateway), "peak-MB")
		for _, stream := range open {
			stream.Close()
		}
	}
}

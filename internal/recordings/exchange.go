// Package recordings replays real provider traffic in tests. The recordings are other people's
// data: they are read in place, from the directory in SKYL_RECORDINGS.
package recordings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/skyl-go/skyl/internal/testenv"
)

// An Exchange is one recorded request with its response.
type Exchange struct {
	// Name is the file's name without .json, then # and the exchange's position in it.
	Name    string `json:"-"`
	Host    string `json:"-"`
	Request struct {
		Method, Path string
		Body         json.RawMessage
	}
	Response struct {
		Status  int
		Headers map[string]string
		Body    string
		Binary  []byte `json:"body_base64"`
	}
	Expect Expect
	// Next is the following exchange of the conversation, or nil.
	Next *Exchange `json:"-"`
}

// Expect is what a client should make of the response.
type Expect struct {
	Text, Reasoning, Refusal string
	ToolCalls                []struct {
		ID, Name  string
		Arguments any
	} `json:"tool_calls"`
	Finish string
	Usage  struct {
		Input, Output, Reasoning int
		CacheRead                int `json:"cache_read"`
		CacheWrite               int `json:"cache_write"`
	}
	Replay []string
	Error  *struct {
		Status  int
		Message string
	}
	Vectors, Dimensions, Models int
	// First is the first model's id, or the first three numbers of the first vector.
	First json.RawMessage
}

// Load returns every exchange in a protocol's folder, such as "openai-chat".
func Load(t testing.TB, protocol string) []*Exchange {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Recordings(t), protocol, "*.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recordings of %s (%v)", protocol, err)
	}
	var all []*Exchange
	for _, path := range paths {
		var file struct {
			Host      string
			Exchanges []*Exchange
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &file)
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for i, x := range file.Exchanges {
			x.Name, x.Host = fmt.Sprintf("%s#%d", strings.TrimSuffix(filepath.Base(path), ".json"), i), file.Host
			if i > 0 {
				file.Exchanges[i-1].Next = x
			}
		}
		all = append(all, file.Exchanges...)
	}
	// Without alt=sse, Gemini streams a JSON array, which skyl never asks for.
	return slices.DeleteFunc(all, func(x *Exchange) bool {
		return strings.Contains(x.Request.Path, ":streamGenerateContent") && !strings.Contains(x.Request.Path, "alt=sse")
	})
}

// Body returns the response's bytes.
func (x *Exchange) Body() []byte { return append([]byte(x.Response.Body), x.Response.Binary...) }

// Header returns the response's header.
func (x *Exchange) Header() http.Header {
	header := http.Header{}
	for name, value := range x.Response.Headers {
		header.Set(name, value)
	}
	return header
}

// Streamed reports whether the request asked for a stream.
func (x *Exchange) Streamed() bool {
	var body struct{ Stream bool }
	return json.Unmarshal(x.Request.Body, &body) == nil && body.Stream || strings.Contains(strings.ToLower(x.Request.Path), "stream")
}

// Model returns the model that the request named in its body or its path.
func (x *Exchange) Model() string {
	var body struct{ Model string }
	if json.Unmarshal(x.Request.Body, &body) == nil && body.Model != "" {
		return body.Model
	}
	if _, rest, ok := strings.Cut(x.Request.Path, "/models/"); ok {
		model, _, _ := strings.Cut(rest, ":")
		return model
	}
	if _, rest, ok := strings.Cut(x.Request.Path, "/model/"); ok {
		return strings.NewReplacer("%3A", ":", "%2F", "/").Replace(rest[:strings.LastIndexByte(rest, '/')])
	}
	return "model"
}

// A Player answers every request with an exchange's response, in memory.
type Player struct {
	Exchange *Exchange
	// OneByte delivers the body a byte at a time.
	OneByte bool
	// Sent is the body of the last request.
	Sent []byte
}

// Client returns a client whose requests go to p.
func (p *Player) Client() *http.Client { return &http.Client{Transport: p} }

// RoundTrip implements [http.RoundTripper].
func (p *Player) RoundTrip(req *http.Request) (resp *http.Response, err error) {
	if req.Body != nil {
		defer req.Body.Close()
		if p.Sent, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	var body io.Reader = bytes.NewReader(p.Exchange.Body())
	if p.OneByte {
		body = iotest.OneByteReader(body)
	}
	return &http.Response{
		StatusCode: p.Exchange.Response.Status, Header: p.Exchange.Header(),
		Body: io.NopCloser(body), ContentLength: -1, Request: req,
	}, nil
}

package provider_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/auth"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/provider/anthropic"
	"github.com/skyl-go/skyl/provider/azure"
	"github.com/skyl-go/skyl/provider/bedrock"
	"github.com/skyl-go/skyl/provider/openai"
	"github.com/skyl-go/skyl/provider/vertex"
)

func TestBedrockSignsWhatArrives(t *testing.T) {
	credentials := aws.Credentials{AccessKeyID: "AKIDEXAMPLE", SecretAccessKey: "secret-0123456789", SessionToken: "session-0123456789"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Signed again from the wire, as AWS does.
		again := must(http.NewRequest(r.Method, "http://"+r.Host+r.RequestURI, nil))
		again.ContentLength = r.ContentLength
		signed := regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(r.Header.Get("Authorization"))[1]
		for name := range strings.SplitSeq(signed, ";") {
			if name != "host" && name != "content-length" {
				again.Header.Set(name, r.Header.Get(name))
			}
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(must(io.ReadAll(r.Body))))
		err := v4.NewSigner().SignHTTP(r.Context(), credentials, again, hash, "bedrock", "eu-west-1", must(time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))))
		if err != nil || again.Header.Get("Authorization") != r.Header.Get("Authorization") || !strings.Contains(r.RequestURI, "profile%2Fm%3A0") {
			t.Errorf("%s is signed %s, want %s (%v)", r.RequestURI, r.Header.Get("Authorization"), again.Header.Get("Authorization"), err)
		}
		http.Error(w, `{"message":"Echo: `+credentials.SessionToken+`"}`, http.StatusForbidden)
	}))
	defer server.Close()
	p := bedrock.New(bedrock.WithRegion("eu-west-1"), bedrock.WithBaseURL(server.URL),
		bedrock.WithCredentials(aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil })))
	_, err := p.Complete(t.Context(), wiretest.Hello("arn:aws:bedrock:eu-west-1:1:inference-profile/m:0"))
	wiretest.WantError(t, err, skyl.ErrAuth, "Echo")
	wiretest.WantHidden(t, err, credentials.SessionToken)
}

type fixedToken string

func (t fixedToken) Token(context.Context) (*auth.Token, error) {
	return &auth.Token{Value: string(t)}, nil
}

func TestAddressesAndCredentials(t *testing.T) {
	clearEnvironment(t)
	host := &wiretest.Host{Status: 500} // it takes the place of the network
	client := host.Client()
	google := func(location string) skyl.Provider {
		return vertex.New(vertex.WithHTTPClient(client), vertex.WithProject("p"), vertex.WithLocation(location),
			vertex.WithCredentials(auth.NewCredentials(&auth.CredentialsOptions{TokenProvider: fixedToken("k")})))
	}
	microsoft := func(url string, opts ...azure.Option) skyl.Provider {
		return azure.New("k", append(opts, azure.WithHTTPClient(client), azure.WithBaseURL(url))...)
	}
	const resource = "https://r.openai.azure.com"
	for _, c := range []struct {
		provider           skyl.Provider
		model, url, header string
	}{
		{google("global"), "gemini-4", "https://aiplatform.googleapis.com/v1beta1/projects/p/locations/global/publishers/google/models/gemini-4:generateContent", "Authorization"},
		{google("eu"), "claude-opus-5", "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/publishers/anthropic/models/claude-opus-5:rawPredict", "Authorization"},
		{google("us-east5"), "a/../b?c", "https://us-east5-aiplatform.googleapis.com/v1beta1/projects/p/locations/us-east5/publishers/google/models/a%2F..%2Fb%3Fc:generateContent", "Authorization"},
		{microsoft(resource + "/"), "d", resource + "/openai/v1/chat/completions", "Api-Key"},
		{microsoft(resource+"/openai/v1/", azure.WithResponses(), azure.WithTokenFunc(fixedKey("k"))), "d", resource + "/openai/v1/responses", "Authorization"},
		{microsoft(resource, azure.WithAPIVersion("2024-10-21")), "a/b", resource + "/openai/deployments/a%2Fb/chat/completions?api-version=2024-10-21", "Api-Key"},
		{bedrock.New(bedrock.WithHTTPClient(client), bedrock.WithAPIKey("k"), bedrock.WithRegion("us-east-2")), "m:0", "https://bedrock-runtime.us-east-2.amazonaws.com/model/m%3A0/converse", "Authorization"},
		{openai.New("k", openai.WithHTTPClient(client)), "m", "https://api.openai.com/v1/responses", "Authorization"},
		{anthropic.New("k", anthropic.WithHTTPClient(client)), "m", "https://api.anthropic.com/v1/messages", "X-Api-Key"},
	} {
		_, err := c.provider.Complete(t.Context(), wiretest.Hello(c.model))
		wiretest.WantError(t, err, skyl.ErrServer, "")
		if r := host.Request; r.URL.String() != c.url || strings.TrimPrefix(r.Header.Get(c.header), "Bearer ") != "k" {
			t.Errorf("got %s with %v, want %s", r.URL, r.Header, c.url)
		}
	}
}

// routed returns a provider whose host answers by the end of each request's URL.
func (s subject) routed(answers map[string]string) *skyl.Client {
	return skyl.New(s.new("http://127.0.0.1", "key", &http.Client{Transport: roundTripper(func(req *http.Request) (*http.Response, error) {
		for pattern, body := range answers {
			if regexp.MustCompile(pattern + "$").MatchString(req.URL.String()) {
				return (&wiretest.Host{Body: body}).RoundTrip(req)
			}
		}
		return (&wiretest.Host{Status: 404, Body: req.URL.String()}).RoundTrip(req)
	})}))
}

func TestModelListsArePaged(t *testing.T) {
	for _, c := range []struct {
		subject subject
		pages   map[string]string
	}{
		{onChat, map[string]string{"models": `{"data":[{"id":"a"}],"has_more":true}`, "after=a": `{"data":[{"id":"b"},{"id":"c"}]}`}},
		{onMessages, map[string]string{"limit=1000": `{"data":[{"id":"a"}],"has_more":true,"last_id":"a"}`, "after_id=a": `{"data":[{"id":"b"},{"id":"c"}]}`}},
		{onGemini, map[string]string{`pageSize=\d+`: `{"models":[{"name":"models/a"}],"nextPageToken":"t"}`, "pageToken=t": `{"models":[{"name":"models/b"},{"name":"models/c"}]}`}},
		{onVertexGemini, map[string]string{
			`google/models\?pageSize=\d+`:    `{"publisherModels":[{"name":"publishers/google/models/a"}],"nextPageToken":"t"}`,
			"pageToken=t":                    `{"publisherModels":[{"name":"publishers/google/models/b"}]}`,
			`anthropic/models\?pageSize=\d+`: `{"publisherModels":[{"name":"publishers/anthropic/models/c"}]}`,
		}},
		{onConverse, map[string]string{
			"foundation-models": `{"modelSummaries":[{"modelId":"a"}]}`, `inference-profiles(\?maxResults=\d+)?`: `{"inferenceProfileSummaries":[{"inferenceProfileId":"b"}],"nextToken":"t"}`,
			"nextToken=t": `{"inferenceProfileSummaries":[{"inferenceProfileId":"c"}]}`,
		}},
	} {
		var ids string
		for _, model := range must(c.subject.routed(c.pages).Models(t.Context())) {
			ids += model.ID
		}
		if ids != "abc" {
			t.Errorf("%s lists %q", c.subject.name, ids)
		}
	}
}

func TestBedrockCountsAndEmbeds(t *testing.T) {
	client := onConverse.routed(map[string]string{
		"model/anthropic[^/]*/count-tokens": `{"inputTokens":7}`, "titan[^/]*/invoke": `{"embedding":[1,2],"inputTextTokenCount":3}`,
		"cohere[^/]*/invoke": `{"embeddings":[[1,2],[3,4]]}`,
	})
	if n := must(client.CountTokens(t.Context(), onConverse.hello())); n != 7 {
		t.Errorf("%d tokens", n)
	}
	for model, want := range map[string]string{"amazon.titan-embed-text-v2:0": "[[1 2] [1 2]]", "cohere.embed-english-v3": "[[1 2] [3 4]]"} {
		if resp := must(client.Embed(t.Context(), &skyl.EmbedRequest{Model: model, Inputs: []string{"a", "b"}})); fmt.Sprint(resp.Vectors) != want {
			t.Errorf("%s gave %v", model, resp.Vectors)
		}
	}
}

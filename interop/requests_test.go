package interop_test

import (
	"encoding/json"
	"path"
	"regexp"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/internal/wiretest"
	"github.com/skyl-go/skyl/internal/workload"
	"github.com/skyl-go/skyl/interop/peers"
	"github.com/skyl-go/skyl/provider/bedrock"
	"github.com/skyl-go/skyl/sandbox"
)

// differences lists all that sets our bodies apart from an SDK's, as a rewrite of the SDK's
// canonical JSON, with the reason why the meaning is the same. Each must be needed.
var differences = map[sandbox.Protocol][]struct{ theirs, ours, why string }{
	sandbox.Chat: {
		{`\{"role":"assistant"`, `{"reasoning_content":` + thought + `,"role":"assistant"`, "a host that sends this member gets it back; OpenAI sends none, and the SDK has no place for it"},
	},
	sandbox.Gemini: {
		{`(\{"text":"([^"\\]|\\.)*","thought":true\},){2,}`, `{"text":` + thought + `,"thought":true},`, "the pieces of a streamed thought are joined"},
	},
	sandbox.Responses: {
		{`"role":"user"}`, `"role":"user","type":"message"}`, "message is the default type, and some compatible hosts need it said"},
		{`"status":"completed",`, ``, "a call's status is only an output"},
	}}

const thought = `"The sandbox pretends to think about \"Use weather and tide.\"."`

func canonical(body []byte) string {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		panic(err)
	}
	return string(must(json.Marshal(value)))
}

func TestOurRequestsEqualTheSDKs(t *testing.T) {
	for _, sdk := range peers.Vendors {
		t.Run(sdk.String(), func(t *testing.T) {
			conversations := func(peer peers.Peer) []sandbox.Request {
				server, host := newSandbox(t)
				model := workload.Models[sdk.Protocol]
				if sdk.Protocol == sandbox.Chat {
					model = "gpt-5.2" // later ones cannot both reason and use tools in this protocol
				}
				for _, streamed := range []bool{false, true} {
					text, err := peer.Open(host)(weather(model)).UseTools(t.Context(), streamed)
					wantBothResults(t, text, err)
				}
				return server.Requests()
			}
			ours, theirs := conversations(peers.Skyl(sdk.Protocol)), conversations(sdk)
			if len(ours) != 4 || len(theirs) != 4 {
				t.Fatalf("%d and %d requests", len(ours), len(theirs))
			}
			needed := map[string]bool{}
			for i := range ours {
				body := canonical(theirs[i].Body)
				for _, d := range differences[sdk.Protocol] {
					before := body
					body = regexp.MustCompile(d.theirs).ReplaceAllString(body, d.ours)
					needed[d.why] = needed[d.why] || body != before
				}
				if got := canonical(ours[i].Body); got != body || path.Base(ours[i].Path) != path.Base(theirs[i].Path) {
					t.Errorf("request %d:\nours   %s %s\ntheirs %s %s", i, ours[i].Path, got, theirs[i].Path, body)
				}
			}
			for why, used := range needed {
				if !used {
					t.Errorf("this difference is gone: %s", why)
				}
			}
		})
	}
}

func TestOurConverseRequestEqualsTheSDKs(t *testing.T) {
	const model = "us.anthropic.claude-opus-5-v1:0"
	host := &wiretest.Host{Body: `{"output":{"message":{"role":"assistant","content":[
		{"reasoningContent":{"reasoningText":{"text":"Look it up.","signature":"c2ln"}}},
		{"toolUse":{"toolUseId":"tooluse_1","name":"weather","input":{"city":"Paris"}}}]}},
		"stopReason":"tool_use","usage":{"inputTokens":9,"outputTokens":5,"totalTokens":14},"metrics":{"latencyMs":1}}`}
	req := weather(model)
	client := skyl.New(bedrock.New(bedrock.WithAPIKey("key"), bedrock.WithBaseURL("http://127.0.0.1"), bedrock.WithHTTPClient(host.Client())))
	must(peers.SkylCall(client, req).UseTools(t.Context(), false))
	ours := host.Request.URL.Path + canonical(host.Sent)

	sdk := bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1"), HTTPClient: host.Client(),
		Credentials: credentials.NewStaticCredentialsProvider("id", "secret", ""),
	})
	input := &bedrockruntime.ConverseInput{
		ModelId: aws.String(model), System: []types.SystemContentBlock{&types.SystemContentBlockMemberText{Value: req.System}},
		InferenceConfig: &types.InferenceConfiguration{MaxTokens: aws.Int32(8192)}, ToolConfig: &types.ToolConfiguration{},
		AdditionalModelRequestFields: document.NewLazyDocument(map[string]any{
			"thinking": map[string]any{"type": "adaptive", "display": "summarized"}, "output_config": map[string]any{"effort": "high"},
		}),
		Messages: []types.Message{{Role: types.ConversationRoleUser, Content: []types.ContentBlock{
			&types.ContentBlockMemberImage{Value: types.ImageBlock{Format: types.ImageFormatPng, Source: &types.ImageSourceMemberBytes{Value: []byte("picture")}}},
			&types.ContentBlockMemberText{Value: req.Messages[0].Text()},
		}}},
	}
	for _, tool := range req.Tools {
		input.ToolConfig.Tools = append(input.ToolConfig.Tools, &types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: &tool.Name, Description: &tool.Description, InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(tool.Parameters)},
		}})
	}
	turn := must(sdk.Converse(t.Context(), input)).Output.(*types.ConverseOutputMemberMessage).Value
	input.Messages = append(input.Messages, turn, types.Message{Role: types.ConversationRoleUser, Content: []types.ContentBlock{
		&types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{
			ToolUseId: aws.String("tooluse_1"), Content: []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: peers.ToolOutput}},
		}},
	}})
	must(sdk.Converse(t.Context(), input))
	if theirs := host.Request.URL.Path + canonical(host.Sent); ours != theirs {
		t.Errorf("\nours   %s\ntheirs %s", ours, theirs)
	}
}

package skyl_test

import (
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/skyl-go/skyl"
)

// everyPart is the content of testdata/messages-v1.json. That file is what users have stored: it never changes.
func everyPart() []skyl.Message {
	signed := &skyl.Opaque{Protocol: "messages", Provider: "anthropic", Model: "m", Data: "c2ln"}
	return []skyl.Message{
		{Role: skyl.RoleUser, Cache: &skyl.CacheMark{TTL: time.Hour}, Parts: []skyl.Part{
			skyl.Image{MediaType: "image/png", Data: []byte{0, 255}},
			skyl.Image{URL: "https://example.com/a.png"},
			skyl.Document{Name: "a.pdf", MediaType: "application/pdf", Data: []byte("%PDF")},
			skyl.Text{Text: "Is 1 < 2? é"},
		}},
		assistant(
			skyl.Reasoning{Text: "hm", Opaque: signed},
			skyl.Opaque{Protocol: "messages", Provider: "anthropic", Data: `{"z": 1.0, "a": 2}`},
			skyl.Text{Text: "Checking.", Opaque: signed},
			skyl.ToolCall{ID: "a", Name: "f", Arguments: []byte(`{"z":12345678901234567890, "a":1}`), Opaque: signed},
			skyl.ToolCall{ID: "b", Name: "f", Arguments: []byte(`{"path":"/tm`), Incomplete: true},
		),
		{Role: skyl.RoleTool, Cache: &skyl.CacheMark{}, Parts: []skyl.Part{
			skyl.ToolResult{CallID: "a", Content: "see", Parts: []skyl.Part{skyl.Image{MediaType: "image/png", Data: []byte{1}}}},
			skyl.ToolResult{CallID: "b", IsError: true},
		}},
	}
}

// reordered returns v as a database's JSON column would: members sorted, spacing gone.
func reordered(t *testing.T, v any) string {
	t.Helper()
	var value any
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err == nil {
		data, err = json.Marshal(value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestSavedFormMatchesTheGoldenFile(t *testing.T) {
	golden, err := os.ReadFile("testdata/messages-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	written := reordered(t, everyPart())
	if want := reordered(t, json.RawMessage(golden)); written != want {
		t.Errorf("wrote %s\nwant  %s", written, want)
	}
	for _, saved := range []string{string(golden), written} {
		var loaded []skyl.Message
		if err := json.Unmarshal([]byte(saved), &loaded); err != nil || !reflect.DeepEqual(loaded, everyPart()) {
			t.Errorf("read %+v, %v", loaded, err)
		}
	}
}

func TestPartOfANewerReleaseSurvives(t *testing.T) {
	saved := json.RawMessage(`{"version":1,"role":"user","parts":[{"type":"audio","data":{"rate":16000}},{"type":"text","text":"a"}]}`)
	var m skyl.Message
	if err := json.Unmarshal(saved, &m); err != nil {
		t.Fatal(err)
	}
	if got := reordered(t, m); got != reordered(t, saved) || m.Text() != "a" {
		t.Errorf("saved again as %s", got)
	}
}

func TestUnreadableMessageNamesTheCause(t *testing.T) {
	for saved, want := range map[string]string{
		`{"version":2,"parts":7}`:                               "version 2",
		`{"role":"user","content":"hi"}`:                        `no "version"`,
		`{"version":1,"parts":[{"text":"a"}]}`:                  `part 0: it has no "type"`,
		`{"version":1,"parts":[{"type":"image","data":"***"}]}`: "base64",
		`{"version":1,"cache":{"ttl":"soon"}}`:                  "soon",
	} {
		m := skyl.UserText("kept")
		if err := json.Unmarshal([]byte(saved), &m); err == nil || !strings.Contains(err.Error(), want) || m.Text() != "kept" {
			t.Errorf("%s: got %v, want %q", saved, err, want)
		}
	}
}

func TestCutOffToolCallMarshalsAlone(t *testing.T) {
	calls := everyPart()[1].ToolCalls()
	var loaded []skyl.ToolCall
	if err := json.Unmarshal([]byte(reordered(t, calls)), &loaded); err != nil || !reflect.DeepEqual(loaded, calls) {
		t.Errorf("read %+v, %v", loaded, err)
	}
}

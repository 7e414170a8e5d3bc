package history

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"testing"

	"github.com/skyl-go/skyl"
)

type warnings []string

func (w *warnings) Warn(format string, args ...any) { *w = append(*w, fmt.Sprintf(format, args...)) }

func assistant(parts ...skyl.Part) skyl.Message {
	return skyl.Message{Role: skyl.RoleAssistant, Parts: parts}
}

func callWith(id string) skyl.ToolCall {
	return skyl.ToolCall{ID: id, Name: "f", Arguments: []byte("{}")}
}

func TestOpaqueDataReturnsOnlyToItsIssuer(t *testing.T) {
	own := &skyl.Opaque{Protocol: "chat", Provider: "p", Data: "signature"}
	messages := []skyl.Message{
		skyl.UserText("a"),
		assistant(skyl.Reasoning{Opaque: own}),
		assistant(skyl.Reasoning{Text: "hm", Opaque: own}, *own, skyl.Text{Text: "b", Opaque: own}),
	}
	var warned warnings
	if got := Translate(messages, Target{Protocol: "chat", Provider: "p"}, &warned); !reflect.DeepEqual(got, messages) || len(warned) > 0 {
		t.Errorf("the issuer gets %+v, with %q", got, warned)
	}
	for _, other := range []Target{{Protocol: "chat", Provider: "q"}, {Protocol: "responses", Provider: "p"}} {
		warned = nil
		want := []skyl.Message{skyl.UserText("a"), skyl.AssistantText("b")}
		if got := Translate(messages, other, &warned); !reflect.DeepEqual(got, want) || len(warned) == 0 {
			t.Errorf("%+v gets %+v, with %q", other, got, warned)
		}
	}
}

func TestResultsAreGroupedInTheOrderOfTheCalls(t *testing.T) {
	calls := assistant(callWith("a"), callWith("b"))
	got := Translate([]skyl.Message{
		calls, skyl.ToolResultMessage("b", "two"), skyl.UserText("hurry"), skyl.ToolResultMessage("a", "one"),
	}, Target{}, &warnings{})
	want := []skyl.Message{calls, {Role: skyl.RoleTool, Parts: []skyl.Part{
		skyl.ToolResult{CallID: "a", Content: "one"}, skyl.ToolResult{CallID: "b", Content: "two"},
	}}, skyl.UserText("hurry")}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func randomHistory(seed uint64, turns int) []skyl.Message {
	random := rand.New(rand.NewPCG(seed, 0))
	ids := []string{"functions.run:0", "call_1", "abcdefghi", "é", fmt.Sprintf("%080d", 1)}
	var messages []skyl.Message
	for range turns {
		turn := assistant(skyl.Text{}, skyl.Reasoning{Text: "hm"})
		var results []skyl.Message
		for range 1 + random.IntN(3) {
			id := ids[random.IntN(len(ids))]
			turn.Parts, results = append(turn.Parts, callWith(id)), append(results, skyl.ToolResultMessage(id, id))
		}
		random.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
		messages = append(append(messages, turn), results...)
	}
	return messages
}

func TestIDsAreLegalUniqueAndStableAsTheHistoryGrows(t *testing.T) {
	for rule, legal := range map[IDRule]*regexp.Regexp{
		{MaxLength: 9, Exact: true}:  regexp.MustCompile(`^[a-zA-Z0-9]{9}$`),
		{MaxLength: 40, Plain: true}: regexp.MustCompile(`^[\w-]{1,40}$`),
	} {
		for seed := range uint64(50) {
			messages := randomHistory(seed, 6)
			got := Translate(messages, Target{IDs: rule}, &warnings{})
			seen := map[string]bool{}
			for i, m := range got {
				for j, call := range m.ToolCalls() {
					if result := got[i+1].Parts[j].(skyl.ToolResult); !legal.MatchString(call.ID) || seen[call.ID] || result.CallID != call.ID {
						t.Fatalf("seed %d: call %q has result %q", seed, call.ID, result.CallID)
					}
					seen[call.ID] = true
				}
			}
			if earlier := Translate(randomHistory(seed, 3), Target{IDs: rule}, &warnings{}); len(got) != 12 || !reflect.DeepEqual(earlier, got[:6]) {
				t.Fatalf("seed %d: later turns changed earlier ones", seed)
			}
			if !reflect.DeepEqual(messages, randomHistory(seed, 6)) {
				t.Fatalf("seed %d: the caller's history was changed", seed)
			}
		}
	}
}

package typed_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/skyl-go/skyl"
	"github.com/skyl-go/skyl/typed"
)

func wantGenerated[T any](t *testing.T, answer string, want T) {
	t.Helper()
	client, _ := play(says(answer))
	got, _, err := typed.Generate[T](t.Context(), client, ask(), typed.WithMaxRepairs(0))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %#v, %v; want %#v", answer, got, err, want)
	}
}

func TestGenerateAnyKindOfType(t *testing.T) {
	wantGenerated(t, `{"n":9007199254740993}`, number{9007199254740993})
	wantGenerated(t, `{"n":1}`, &number{1})
	wantGenerated(t, "```json\n{\"n\":1}\n```\n", number{1})
	wantGenerated(t, "{\"value\":\"```a```\"}", "```a```")
	wantGenerated(t, `{"value":[{"n":1},{"n":2}]}`, []number{{1}, {2}})
	wantGenerated(t, `{"value":false}`, false)
	wantGenerated(t, `{"value":"low"}`, level("low"))
	wantGenerated(t, `{"value":"AQI="}`, []byte{1, 2})
	wantGenerated(t, `{"value":3}`, map[string]int{"value": 3})
	wantGenerated[any](t, `{"value":["x"]}`, []any{"x"})
}

type even struct {
	N int `json:"n"`
}

var errOdd = errors.New("n must be even")

func (e *even) Validate() error {
	if e.N%2 != 0 {
		return errOdd
	}
	return nil
}

func TestGenerateAsksAgainWithTheReason(t *testing.T) {
	for answer, reason := range map[string]string{
		"": "empty", "Sure!": "not JSON", "null": "null", `{}`: "missing", `{"n":2} {"n":2}`: "not JSON",
		`{"n":"2"}`: "/properties/n", `{"n":3}`: errOdd.Error(),
	} {
		client, model := play(says(answer), says(`{"n":4}`))
		req := ask()
		got, result, err := typed.Generate[even](t.Context(), client, req, typed.WithMaxSteps(1))
		wantErr(t, err, nil)
		if told := model.requests[1].Messages[2].Text(); got.N != 4 || !strings.Contains(told, reason) || result.Usage.InputTokens != 20 {
			t.Errorf("after %q: got %v, and the model was told %q", answer, got, told)
		}
		if req.ResponseFormat != nil {
			t.Error("the request was changed")
		}
	}
}

func TestGenerateGivesUp(t *testing.T) {
	for repairs, want := range map[int]int{-1: 3, 0: 1, 30: 31} {
		client, model := play(says(`{"n":3}`))
		got, result, err := typed.Generate[*even](t.Context(), client, ask(), typed.WithMaxRepairs(repairs))
		wantErr(t, err, skyl.ErrBadOutput)
		wantErr(t, err, errOdd)
		if got != nil || len(model.requests) != want || result.Text() != `{"n":3}` {
			t.Errorf("%d repairs: got %v after %d requests, want %d", repairs, got, len(model.requests), want)
		}
	}
}

func TestATruncatedOrRefusedAnswerIsAnError(t *testing.T) {
	for stop, want := range map[skyl.StopReason]error{skyl.StopMaxTokens: typed.ErrTruncated, skyl.StopRefusal: skyl.ErrRefusal} {
		client, model := play(stops(stop, skyl.Text{Text: `{"n":1}`}))
		got, result, err := typed.Generate[number](t.Context(), client, ask())
		wantErr(t, err, want)
		if got.N != 0 || len(model.requests) != 1 || result.Usage != turnUsage {
			t.Errorf("%s: got %v after %d requests", stop, got, len(model.requests))
		}
	}
}

func TestGenerateWithTools(t *testing.T) {
	tools, ran := recorder()
	client, _ := play(calls(call("a", "note", `{"n":1}`)), says("no"), calls(call("b", "note", `{"n":2}`)), says(`{"n":3}`))
	got, _, err := typed.Generate[number](t.Context(), client, ask(), tools)
	wantErr(t, err, nil)
	if wantRan(t, ran, 1, 2); got.N != 3 {
		t.Errorf("got %v", got)
	}
}

func TestGenerateUsesTheRequestsSchema(t *testing.T) {
	const schema = `{"type":"object","properties":{"n":{"type":"integer","minimum":5}}}`
	client, model := play(says(`{"n":1}`), says(`{"n":5}`))
	req := ask()
	req.ResponseFormat = &skyl.ResponseFormat{Name: "big", Schema: schema}
	got, _, err := typed.Generate[number](t.Context(), client, req)
	wantErr(t, err, nil)
	if sent := model.requests[0].ResponseFormat; got.N != 5 || sent.Name != "big" || fmt.Sprintf("%s", sent.Schema) != schema {
		t.Errorf("got %v with the format %s", got, sent)
	}
}

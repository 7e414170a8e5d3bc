package schemadialect

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAResultOutlivesTheCallersBuffer(t *testing.T) {
	schema := object(aMap, `,"title":"reused"`)
	buffer := jsontext.Value(schema)
	if _, err := OpenAIStrict(buffer); err != nil {
		t.Fatal(err)
	}
	clear(buffer)
	if got, err := OpenAIStrict(jsontext.Value(schema)); err != nil || string(got.Schema) != schema {
		t.Errorf("got %q, %v", got.Schema, err)
	}
}

func TestTheMemoIsBounded(t *testing.T) {
	var m memo
	var wg sync.WaitGroup
	padding := strings.Repeat(" ", 64<<10)
	for i := range 200 {
		wg.Go(func() { m.put(jsontext.Value(fmt.Sprint(i, padding)), Result{}) })
	}
	wg.Wait()
	m.put(make([]byte, maxMemoBytes+1), Result{})
	held := 0
	for schema := range m.results {
		held += len(schema)
	}
	if held == 0 || held > maxMemoBytes {
		t.Errorf("the memo holds %d bytes", held)
	}
}

func BenchmarkFirstAdaptation(b *testing.B) {
	schema := jsontext.Value(open + `}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := (&adapter{dialect: &openAI, source: schema}).run(); err != nil {
			b.Fatal(err)
		}
	}
}

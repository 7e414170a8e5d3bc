package jsonx

import "testing"

func TestMergePatch(t *testing.T) {
	for want, patch := range map[string]map[string]any{
		`{"z":1.50,"o":{"a":1,"b":3,"c":4},"l":[1]}`:            {"o": map[string]any{"c": 4, "b": 3}},
		`{"o":{"b":2},"l":[1]}`:                                 {"z": nil, "absent": nil, "o": map[string]any{"a": nil}},
		`{"z":1.50,"o":"text","l":[null]}`:                      {"o": "text", "l": []any{nil}},
		`{"z":{"k":1},"o":{"a":1,"b":2},"l":[1],"new":{"x":0}}`: {"z": map[string]any{"k": 1, "gone": nil}, "new": map[string]int{"x": 0}},
	} {
		if got, err := MergePatch([]byte(`{"z":1.50,"o":{"a":1,"b":2},"l":[1]}`), patch); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestSchemaKeepsTheOrderOfRawJSONAndSortsMaps(t *testing.T) {
	for want, schema := range map[string]any{`{"z":1,"a":2}`: `{"z": 1, "a": 2}`, `{"a":2,"z":1}`: map[string]int{"z": 1, "a": 2}} {
		if got, err := Schema(schema); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
	for _, bad := range []any{`{"a":`, `[]`, func() {}} {
		if got, err := Schema(bad); err == nil {
			t.Errorf("%T gave %s", bad, got)
		}
	}
}

func TestSetReplacesEveryDuplicate(t *testing.T) {
	var object Object
	if err := Unmarshal([]byte(`{"model":"a","n":1,"\u006dodel":"b"}`), &object); err != nil {
		t.Fatal(err)
	}
	object.Set("model", Quote("c"))
	if got, err := Marshal(object); err != nil || string(got) != `{"model":"c","n":1,"model":"c"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

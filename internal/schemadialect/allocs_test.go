//go:build !race

package schemadialect

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestASchemaSeenBeforeCostsNoAllocation(t *testing.T) {
	for name, adapt := range dialects {
		for _, schema := range []jsontext.Value{[]byte(object(text)), []byte(open + `}`)} {
			if allocs := testing.AllocsPerRun(10, func() { _, _ = adapt(schema) }); allocs > 0 {
				t.Errorf("%s, %s: %v allocations", name, schema, allocs)
			}
		}
	}
}

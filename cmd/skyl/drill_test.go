package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"
)

func TestDrillPlotsAWorld(t *testing.T) {
	svg := filepath.Join(t.TempDir(), "day.svg")
	finish(t, command(t, "", "drill", "world", "213", "--svg", svg), 0,
		`^world 213, .*\n  quota: `, `\nplain retries +\d+ of 2\d\d\d`, `\npacer and fallback +\d+ of 2\d\d\d`, "█")
	if err := xml.Unmarshal(must(os.ReadFile(svg)), new(struct{})); err != nil {
		t.Error(err)
	}
	finish(t, command(t, "", "drill", "world", "seven"), 1, "give one seed")
}

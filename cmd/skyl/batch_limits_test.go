//go:build unix

package main

import (
	"io"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestBatchBurstLetsUnusedQuotaBeSpentAtOnce(t *testing.T) {
	const rows = 30
	for burst, delayed := range map[string]bool{"0s": true, "1m": false} {
		synctest.Test(t, func(t *testing.T) {
			output, began := filepath.Join(t.TempDir(), "out.jsonl"), time.Now()
			cmd := newBatchCommand()
			cmd.SetArgs(batchArgs(reviews(t, rows), output, "--rpm", "60", "--burst", burst)[1:])
			cmd.SetErr(io.Discard)
			if err := cmd.ExecuteContext(t.Context()); err != nil {
				t.Fatal(err)
			}
			wantOneRecordEach(t, output, rows)
			if took := time.Since(began); delayed && took < 25*time.Second || !delayed && took != 0 {
				t.Errorf("with a burst of %s, the job took %v", burst, took)
			}
		})
	}
}

func TestBatchRefusesANegativeBurst(t *testing.T) {
	args := batchArgs(reviews(t, 1), filepath.Join(t.TempDir(), "out.jsonl"), "--burst", "-1s")
	finish(t, command(t, "", args...), 1, "--burst must not be negative")
}

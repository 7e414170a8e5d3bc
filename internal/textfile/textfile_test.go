package textfile

import (
	"strings"
	"testing"
)

func TestSavedFormsGiveTheSameText(t *testing.T) {
	for _, saved := range []string{"é\nb", "\ufeffé\r\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		if got, err := Read(strings.NewReader(saved)); err != nil || got != "é\nb" {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for saved, want := range map[string]string{
		"a\ncaf\xe9": "line 2", "\ufeffa\ncaf\xe9": "line 2", "a\x00b\x00": "line 1", strings.Repeat("a", MaxBytes+1): "32 MiB",
	} {
		if _, err := Read(strings.NewReader(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v, want %q", saved, err, want)
		}
	}
}

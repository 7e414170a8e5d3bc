package wire

import (
	"fmt"
	"slices"
)

// Warnings collects a response's warnings, each once.
type Warnings struct{ list []string }

// Warn adds a warning.
func (w *Warnings) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(w.list, warning) {
		w.list = append(w.list, warning)
	}
}

// List returns the warnings in the order of their first mention.
func (w *Warnings) List() []string { return w.list }

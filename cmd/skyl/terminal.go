package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// notice writes one line for the user. Its arguments may hold a server's or a file's text.
func notice(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, "skyl: "+oneLine(fmt.Sprintf(format, args...)))
}

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

// printable replaces the control characters with which text could command a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func terminalWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

func printJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// A printer writes a model's text: unchanged to a pipe or a file, and printable to a terminal.
type printer struct {
	w        io.Writer
	terminal bool
	midLine  bool
}

func newPrinter(w io.Writer) *printer { return &printer{w: w, terminal: isTerminal(w)} }

func (p *printer) print(text string) error {
	if text == "" {
		return nil
	}
	if p.terminal {
		text = printable(text)
	}
	p.midLine = !strings.HasSuffix(text, "\n")
	_, err := io.WriteString(p.w, text)
	return err
}

func (p *printer) endLine() {
	if p.midLine {
		fmt.Fprintln(p.w)
		p.midLine = false
	}
}

// Package rows reads CSV, TSV and JSON Lines as people save them, one row at a time and as often
// as asked.
package rows

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// MaxColumns is as many as a spreadsheet has.
const MaxColumns = 16384

// ErrEmpty is the error for an input with no rows.
var ErrEmpty = errors.New("it has no rows")

// Options say what a file cannot. The zero value suits most.
type Options struct {
	Encoding   string
	Separator  rune
	HeaderLine int
	NoQuotes   bool
	// Wanted names the columns that the caller will ask for, by which the header is known.
	Wanted []string
}

// A File is an open input.
type File struct {
	file    *os.File
	spooled bool
	opts    Options
	isJSON  bool
	layout  layout
	columns []string
}

// Open opens the file at path, or reads r if that is not nil. What cannot be read twice is first
// copied to a temporary file.
func Open(ctx context.Context, path string, r io.Reader, opts Options) (*File, error) {
	f := &File{opts: opts}
	var err error
	if info, statErr := os.Stat(path); r == nil && (statErr != nil || info.Mode().IsRegular()) {
		f.file, err = os.Open(path)
	} else {
		f.spooled = true
		f.file, err = spool(ctx, path, r)
	}
	if err != nil {
		return nil, err
	}
	if err := f.inspect(strings.ToLower(filepath.Ext(path))); err != nil {
		f.Close()
		if errors.Is(err, io.EOF) {
			err = ErrEmpty
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func spool(ctx context.Context, path string, r io.Reader) (*os.File, error) {
	copied, err := os.CreateTemp("", "skyl-batch-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(copied.Name()) // where an open file can be removed, not even a kill leaves it behind
	done := make(chan error, 1)
	go func() { done <- copyInput(copied, path, r) }() // a pipe cannot be told to stop waiting
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		(&File{file: copied, spooled: true}).Close()
		return nil, err
	}
	return copied, nil
}

func copyInput(to io.Writer, path string, r io.Reader) error {
	if r == nil {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		r = file
	}
	_, err := io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{r}) // plain, so that an error names the side that failed
	return err
}

func (f *File) inspect(extension string) error {
	lines, err := f.lines()
	var first []byte
	for err == nil && len(first) == 0 {
		first, err = lines.next()
		first = bytes.TrimSpace(first)
	}
	if err != nil {
		return err
	}
	switch extension {
	case ".jsonl", ".ndjson", ".json":
		f.isJSON = true
	default:
		f.isJSON = first[0] == '{' || string(first) == "[" || bytes.HasPrefix(first, []byte("[{"))
	}
	if f.isJSON {
		return nil
	}
	if f.layout, err = f.findLayout(); err != nil {
		return err
	}
	f.columns, err = columnNames(f.layout.header, f.opts.Wanted)
	return err
}

func (f *File) lines() (*lineReader, error) {
	return newLineReader(io.NewSectionReader(f.file, 0, math.MaxInt64), f.opts.Encoding)
}

// Columns returns the names in a table's header, or nil for JSON Lines.
func (f *File) Columns() []string { return f.columns }

// Separator returns what divides a table's cells.
func (f *File) Separator() rune { return f.layout.separator }

// Header returns the line of a table's header, and whether text above it was passed over.
func (f *File) Header() (line int, belowText bool) { return f.layout.header.line, f.layout.skipped > 0 }

// Is reports whether path is this file.
func (f *File) Is(path string) bool {
	own, ownErr := f.file.Stat()
	other, otherErr := os.Stat(path)
	return ownErr == nil && otherErr == nil && os.SameFile(own, other)
}

// All yields the rows from the first on. An error ends them.
func (f *File) All() iter.Seq2[Row, error] {
	open := f.tableRows
	if f.isJSON {
		open = f.jsonRows
	}
	return func(yield func(Row, error) bool) {
		next, err := open()
		for number := 1; err == nil; number++ {
			var row Row
			if row, err = next(); err == nil {
				if row.Number = number; !yield(row, nil) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Row{}, err)
		}
	}
}

// Close releases the file.
func (f *File) Close() {
	_ = f.file.Close() // nothing that must last was written to it
	if f.spooled {
		_ = os.Remove(f.file.Name())
	}
}

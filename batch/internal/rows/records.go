package rows

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
)

// noSeparator stands in for the separator of a table with one column, whose commas are text.
const noSeparator = '\x1f'

// A record is a row of a table before it has names.
type record struct {
	line  int
	cells []string
}

func (r record) filled() int {
	count := 0
	for _, cell := range r.cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// A recordReader splits lines into cells. It lets encoding/csv accept a quote inside a bare cell,
// as in 5" nail. That mode would also let an unclosed quote swallow the rows below it, so each
// quoted cell is checked against the text that it came from.
type recordReader struct {
	lines     *lineReader
	separator rune
	csv       *csv.Reader // nil if quotes are plain text
	skipped   int         // lines that csv has not seen

	text   []byte // the lines of the current record
	starts []int  // of each line in text
	served int    // bytes of text that csv has read
}

func newRecordReader(lines *lineReader, separator rune, noQuotes bool) *recordReader {
	r := &recordReader{lines: lines, separator: separator, skipped: lines.number}
	if !noQuotes {
		r.csv = csv.NewReader(r)
		r.csv.Comma, r.csv.FieldsPerRecord, r.csv.LazyQuotes = separator, -1, true
		r.csv.TrimLeadingSpace = separator != '\t' && separator != ' ' // it would trim empty cells away
	}
	return r
}

// Read gives csv no more than a line at a time, so that it never reads past a record.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.served == len(r.text) {
		if len(r.text) > MaxRowBytes {
			return 0, fmt.Errorf("line %d starts a row that is longer than the limit of 32 MiB: is a quote left open?", r.firstLine())
		}
		line, err := r.lines.next()
		if err != nil {
			return 0, err
		}
		r.starts = append(r.starts, len(r.text))
		r.text = append(append(r.text, line...), '\n')
	}
	n := copy(p, r.text[r.served:])
	r.served += n
	return n, nil
}

func (r *recordReader) firstLine() int { return r.lines.number - len(r.starts) + 1 }

// next returns the next record that is not blank, or io.EOF.
func (r *recordReader) next() (record, error) {
	read := r.readQuoted
	if r.csv == nil {
		read = r.readPlain
	}
	for {
		if rec, err := read(); err != nil || rec.filled() > 0 {
			return rec, err
		}
	}
}

func (r *recordReader) readPlain() (record, error) {
	line, err := r.lines.next()
	if err != nil {
		return record{}, err
	}
	cells := strings.Split(string(line), string(r.separator))
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return record{line: r.lines.number, cells: cells}, nil
}

func (r *recordReader) readQuoted() (record, error) {
	r.text, r.starts, r.served = r.text[:0], r.starts[:0], 0
	cells, err := r.csv.Read()
	if err != nil {
		return record{}, err
	}
	for i, cell := range cells {
		line, column := r.csv.FieldPos(i)
		line += r.skipped
		source := r.text[min(r.starts[line-r.firstLine()]+column-1, len(r.text)):]
		switch {
		case !bytes.HasPrefix(source, []byte(`"`)):
			cells[i] = strings.TrimSpace(cell)
		case !bytes.HasPrefix(source, slices.Concat([]byte(`"`), []byte(strings.ReplaceAll(cell, `"`, `""`)), []byte(`"`))):
			return record{}, strayQuoteError{line: line, cell: i + 1}
		}
	}
	line, _ := r.csv.FieldPos(0)
	return record{line: line + r.skipped, cells: cells}, nil
}

type strayQuoteError struct{ line, cell int }

func (e strayQuoteError) Error() string {
	return fmt.Sprintf("line %d: cell %d starts with a quote that does not close at the cell's end: "+
		"put the whole cell in quotes and double those inside it, or pass --no-quotes if this file's quotes are plain text", e.line, e.cell)
}

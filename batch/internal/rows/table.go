package rows

import (
	"fmt"
	"slices"
)

// records reads the table from the given line on.
func (f *File) records(separator rune, firstLine int) (*recordReader, error) {
	lines, err := f.lines()
	if err != nil {
		return nil, err
	}
	if err := lines.skipTo(firstLine); err != nil {
		return nil, err
	}
	return newRecordReader(lines, separator, f.opts.NoQuotes), nil
}

// tableRows returns a function that reads the next row below the header.
func (f *File) tableRows() (func() (Row, error), error) {
	records, err := f.records(f.layout.separator, f.layout.header.line)
	if err != nil {
		return nil, err
	}
	if _, err := records.next(); err != nil {
		return nil, err
	}
	return func() (Row, error) {
		rec, err := records.next()
		if err != nil {
			return Row{}, err
		}
		return f.name(rec)
	}, nil
}

// name refuses a ragged row: its cells may have slid into the wrong columns.
func (f *File) name(rec record) (Row, error) {
	width := len(f.columns)
	if len(rec.cells) < width {
		return Row{}, fmt.Errorf("line %d has only %d of the %d columns that line %d names: add the missing cells, or quote a cell that holds a line break",
			rec.line, len(rec.cells), width, f.layout.header.line)
	}
	if i := slices.IndexFunc(rec.cells[width:], func(cell string) bool { return cell != "" }); i >= 0 {
		return Row{}, fmt.Errorf("line %d has text in cell %d, but line %d names only %d columns: quote a cell that holds %q, or name the column",
			rec.line, width+i+1, f.layout.header.line, width, f.layout.separator)
	}
	row := Row{Line: rec.line, Cells: make([]Cell, width)}
	for i, name := range f.columns {
		row.Cells[i] = Cell{Name: name, Text: rec.cells[i]}
	}
	return row, nil
}

package rows

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonRows returns a function that reads the next line that is not blank.
func (f *File) jsonRows() (func() (Row, error), error) {
	lines, err := f.lines()
	if err != nil {
		return nil, err
	}
	var parser ObjectParser
	return func() (Row, error) {
		for {
			line, err := lines.next()
			if err != nil {
				return Row{}, err
			}
			if line = bytes.TrimSpace(line); len(line) == 0 {
				continue
			}
			if line[0] == '[' {
				return Row{}, fmt.Errorf("line %d starts a JSON array, but JSON Lines has one object a line: jq -c '.[]' converts it", lines.number)
			}
			cells, err := parser.Cells(line)
			if err != nil {
				return Row{}, fmt.Errorf("line %d is not one JSON object: %w", lines.number, err)
			}
			return Row{Line: lines.number, Cells: cells}, nil
		}
	}, nil
}

// An ObjectParser splits JSON objects into cells. Its zero value is ready.
type ObjectParser struct{ decoder jsontext.Decoder }

// Cells returns the members of the object, in order. They do not refer to it.
func (p *ObjectParser) Cells(object []byte) ([]Cell, error) {
	cells, err := p.members(object)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("it has the name %q twice", syntax.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	return cells, err
}

func (p *ObjectParser) members(object []byte) ([]Cell, error) {
	d := &p.decoder
	d.Reset(bytes.NewBuffer(object))
	if open, err := d.ReadToken(); err != nil {
		return nil, err
	} else if open.Kind() != '{' {
		return nil, errors.New("it does not start with {")
	}
	var cells []Cell
	for d.PeekKind() != '}' {
		cell, err := p.member()
		if err != nil {
			return nil, err
		}
		cells = append(cells, cell)
	}
	if _, err := d.ReadToken(); err != nil {
		return nil, err
	}
	end := d.InputOffset()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("more follows the object, at byte %d", end+1)
	}
	return cells, nil
}

func (p *ObjectParser) member() (Cell, error) {
	name, err := p.decoder.ReadToken()
	if err != nil {
		return Cell{}, err
	}
	cell := Cell{Name: name.String()}
	if p.decoder.PeekKind() == '"' {
		text, err := p.decoder.ReadToken()
		cell.Text = text.String()
		return cell, err
	}
	value, err := p.decoder.ReadValue()
	if err != nil {
		return Cell{}, err
	}
	cell.JSON = value.Clone()
	if err := cell.JSON.Format(); err != nil { // drops spaces and needless escapes, and leaves numbers alone
		return Cell{}, err
	}
	if cell.JSON.Kind() != 'n' {
		cell.Text = string(cell.JSON)
	}
	return cell, nil
}

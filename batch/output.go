package batch

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl/batch/internal/rows"
	"github.com/skyl-go/skyl/batch/internal/sheet"
	"github.com/skyl-go/skyl/batch/internal/store"
	"github.com/skyl-go/skyl/internal/jsonx"
)

func (j *Job) outputExtension() string { return strings.ToLower(filepath.Ext(j.Output)) }

func (j *Job) writesTable() bool {
	return j.outputExtension() == ".csv" || j.outputExtension() == ".tsv"
}

func (j *Job) validateOutput() error {
	switch extension := j.outputExtension(); {
	case j.Output == "" || j.Output == "-":
		return errors.New("name a file for the results with -o, such as -o results.jsonl or -o results.csv")
	case extension == ".xlsx" || extension == ".xls" || extension == ".parquet" || extension == ".gz":
		return fmt.Errorf("the output cannot be %s: it is .jsonl, .csv or .tsv", extension)
	case j.writesTable() && j.Prompt == "":
		return errors.New("a table as the output needs a --prompt: an OpenAI batch file is answered in JSON Lines")
	}
	return nil
}

// publish writes the output anew, in the input's order. It leaves out the failures among the first
// retrying rows, so that no row is there twice when its new record is appended.
func (p *plan) publish(s *store.Store, retrying int) error {
	records := func(yield func([]byte, error) bool) {
		for i := range p.index.Len() {
			if state := p.index.At(i).State; state == store.Answered || state == store.Failed && i >= retrying {
				if !yield(s.Record(i)) {
					return
				}
			}
		}
	}
	write := writeLines
	if p.writesTable() {
		write = p.writeTable
	}
	if err := s.Publish(!p.writesTable(), func(w io.Writer) error { return write(w, records) }); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

func writeLines(w io.Writer, records iter.Seq2[[]byte, error]) error {
	for line, err := range records {
		if err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) writeTable(w io.Writer, records iter.Seq2[[]byte, error]) error {
	separator := ','
	switch {
	case p.outputExtension() == ".tsv":
		separator = '\t'
	case p.file.Separator() == ';': // the Excel that wrote it reads nothing else
		separator = ';'
	}
	out, err := sheet.NewWriter(w, separator)
	if err != nil {
		return err
	}
	layout := &table{input: &p.columns}
	layout.output.add(p.schemaProperties())
	if err := out.Write(layout.header()); err != nil {
		return err
	}
	for line, err := range records {
		if err != nil {
			return err
		}
		cells, err := layout.row(line)
		if err != nil {
			return err
		}
		if err := out.Write(cells); err != nil {
			return err
		}
	}
	return out.Flush()
}

// schemaProperties returns the names at the top of the schema, in its order.
func (j *Job) schemaProperties() []string {
	if j.Request.ResponseFormat == nil {
		return nil
	}
	var top struct {
		Properties jsontext.Value `json:"properties"`
	}
	// A schema with no such names, or with none at all, leaves the answer in one column.
	schema, _ := jsonx.Schema(j.Request.ResponseFormat.Schema)
	_ = jsonx.Unmarshal(schema, &top)
	properties, _ := new(rows.ObjectParser).Cells(top.Properties)
	return rows.Row{Cells: properties}.Names()
}

// A table lays records out as the input's columns, the schema's properties and then answerColumns.
type table struct {
	input  *columnSet
	output columnSet
	parser rows.ObjectParser
}

var answerColumns = []string{"answer", "stop_reason", "model", "input_tokens", "output_tokens", "error"}

// header leaves the input's names alone, and prefixes any other until it is like none before it.
func (t *table) header() []string {
	header := append([]string{}, t.input.names...)
	taken := map[string]bool{}
	for _, name := range header {
		taken[rows.Fold(name)] = true
	}
	for _, names := range [][]string{t.output.names, answerColumns} {
		for _, name := range names {
			for taken[rows.Fold(name)] {
				name = "skyl_" + name
			}
			taken[rows.Fold(name)] = true
			header = append(header, name)
		}
	}
	return header
}

func (t *table) row(line []byte) ([]string, error) {
	var rec record
	if err := jsonx.Unmarshal(line, &rec); err != nil {
		return nil, err
	}
	var text, inputTokens, outputTokens, failure string
	if rec.Text != nil {
		text, inputTokens, outputTokens = *rec.Text, strconv.Itoa(rec.Usage.InputTokens), strconv.Itoa(rec.Usage.OutputTokens)
	}
	if rec.Error != nil {
		failure = rec.Error.Kind + ": " + rec.Error.Message
	}
	cells := append(t.spread(rec.Input, t.input), t.spread(rec.Output, &t.output)...)
	return append(cells, text, string(rec.StopReason), rec.Model, inputTokens, outputTokens, failure), nil
}

// spread returns a cell for each of the columns. They are empty if object is no object.
func (t *table) spread(object jsontext.Value, columns *columnSet) []string {
	cells := make([]string, len(columns.names))
	members, _ := t.parser.Cells(object)
	for _, member := range members {
		if i, ok := columns.position[member.Name]; ok {
			cells[i] = member.Text
		}
	}
	return cells
}

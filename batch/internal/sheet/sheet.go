// Package sheet writes tables that a spreadsheet opens as they are meant.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A Writer writes rows as UTF-8 with a byte-order mark and CRLF, which Excel needs.
type Writer struct{ csv *csv.Writer }

// NewWriter starts a table on w.
func NewWriter(w io.Writer, separator rune) (*Writer, error) {
	table := csv.NewWriter(w)
	table.Comma, table.UseCRLF = separator, true
	_, err := io.WriteString(w, "\uFEFF")
	return &Writer{table}, err
}

// Write writes one row, and may change cells.
func (w *Writer) Write(cells []string) error {
	for i, cell := range cells {
		cells[i] = asText(cell)
	}
	return w.csv.Write(cells)
}

// Flush ends the table.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

var (
	negativeNumber = regexp.MustCompile(`^-\d+([.,]\d+)?([eE][-+]?\d+)?$`)
	// Excel keeps 15 digits of a number and turns the rest into zeros.
	longInteger = regexp.MustCompile(`^-?\d{16,}$`)
)

// asText puts an apostrophe before a cell that a spreadsheet would run as a formula or round.
func asText(cell string) string {
	start := strings.TrimSpace(cell)
	first, _ := utf8.DecodeRuneInString(start)
	if strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber.MatchString(start) || longInteger.MatchString(start) {
		return "'" + cell
	}
	return cell
}

package chat

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A detail is an entry of reasoning_details, in which routers carry each vendor's reasoning.
type detail struct {
	Type      string        `json:"type,omitzero"`
	Text      content       `json:"text,omitzero"`
	Summary   content       `json:"summary,omitzero"`
	Data      string        `json:"data,omitzero"`
	Signature string        `json:"signature,omitzero"`
	ID        string        `json:"id,omitzero"`
	Format    string        `json:"format,omitzero"`
	Index     optionalIndex `json:"index,omitzero"`
	// Others are the members that are not above.
	Others jsontext.Value `json:",embed"`
}

func (d *detail) visible() string { return cmp.Or(d.Text.text, d.Summary.text) }

// details puts the entries together. A stream sends the text of each bit by bit, and its signature last.
type details struct {
	entries []detail
	// text and summary are those of the last entry.
	text, summary strings.Builder
}

func (d *details) add(piece *detail, piecewise bool) {
	if n := len(d.entries); n == 0 || !piecewise || !d.entries[n-1].continuesWith(piece) {
		d.entries = append(d.entries, *piece)
		d.text.Reset()
		d.summary.Reset()
	}
	entry := &d.entries[len(d.entries)-1]
	extend(&entry.Text, &d.text, &piece.Text)
	extend(&entry.Summary, &d.summary, &piece.Summary)
	entry.Data, entry.Signature = cmp.Or(piece.Data, entry.Data), cmp.Or(piece.Signature, entry.Signature)
	entry.ID, entry.Format = cmp.Or(entry.ID, piece.ID), cmp.Or(piece.Format, entry.Format)
	if piece.Others != nil {
		entry.Others = piece.Others
	}
}

func extend(whole *content, joined *strings.Builder, piece *content) {
	joined.WriteString(piece.text)
	whole.text, whole.present = joined.String(), whole.present || piece.present
}

func (d *detail) continuesWith(piece *detail) bool {
	same := func(a, b string) bool { return a == b || a == "" || b == "" }
	sealed := d.Signature != "" || d.Data != ""
	repeatsSeal := piece.visible() == "" && same(d.Signature, piece.Signature) && same(d.Data, piece.Data)
	return (!sealed || repeatsSeal) && same(d.Type, piece.Type) && same(d.ID, piece.ID) && d.Index == piece.Index
}

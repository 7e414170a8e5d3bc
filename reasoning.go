package skyl

import "slices"

// withoutReasoning returns a copy of req with no reasoning and no signatures, and whether it had any.
func withoutReasoning(req *Request) (stripped *Request, changed bool) {
	own := *req
	own.Messages = slices.Clone(req.Messages)
	for i, m := range own.Messages {
		parts := make([]Part, 0, len(m.Parts))
		for _, part := range m.Parts {
			switch p := part.(type) {
			case Reasoning:
				changed = true
				continue
			case Text:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			case Image:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			case ToolCall:
				changed, p.Opaque = changed || p.Opaque != nil, nil
				part = p
			}
			parts = append(parts, part)
		}
		own.Messages[i].Parts = parts
	}
	return &own, changed
}

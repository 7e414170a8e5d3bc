package sample

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/skyl-go/skyl/internal/jsonx"
)

// number prefers 1 to 5, or 0.1 to 0.5, which fit most bounds that a provider had to leave out.
func (m *maker) number(s *schema, integer bool) (jsontext.Value, error) {
	low, lowOpen := bound(s.Minimum, s.ExclusiveMinimum, -1)
	high, highOpen := bound(s.Maximum, s.ExclusiveMaximum, 1)
	step := s.MultipleOf
	for n := 2.0; integer && step != math.Trunc(step) && n <= 1000; n++ {
		step = s.MultipleOf * n
	}
	if step <= 0 && integer {
		step = 1
	}
	free := step <= 0
	if free {
		step = 0.1
	}
	// first and last count steps.
	first, last := math.Ceil(low/step), math.Floor(high/step)
	times := func(steps float64) float64 {
		value, _ := strconv.ParseFloat(strconv.FormatFloat(steps*step, 'g', 15, 64), 64) // 3 × 0.1 is 0.3
		return value
	}
	if value := times(first); value < low || lowOpen && value == low {
		first++
	}
	if value := times(last); value > high || highOpen && value == high {
		last--
	}
	value := low/2 + high/2
	if first <= last {
		choices := float64(5 + m.spread)
		start := max(first, min(1, last-choices+1))
		value = min(max(times(start+math.Floor(m.random.Float64()*min(choices, last-start+1))), low), high)
	} else if !free || low > high {
		return nil, errors.New("no number is within the bounds")
	}
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return nil, errTooLarge
	}
	return strconv.AppendFloat(nil, value, 'f', -1, 64), nil
}

// bound returns the tighter of a keyword and its exclusive twin. sign is -1 for a lower bound.
func bound(inclusive *float64, exclusive jsontext.Value, sign int) (limit float64, open bool) {
	limit = *cmp.Or(inclusive, new(math.Inf(sign)))
	var other float64
	if exclusive.Kind() == '0' && jsonx.Unmarshal(exclusive, &other) == nil && cmp.Compare(other, limit) != sign {
		return other, true
	}
	return limit, exclusive.Kind() == 't'
}

var formats = map[string]string{
	"date-time": "2030-01-02T03:04:05Z", "date": "2030-01-02", "time": "03:04:05Z", "duration": "PT5M",
	"email": "sandbox@example.com", "hostname": "example.com", "ipv4": "192.0.2.1", "ipv6": "2001:db8::1",
	"uri": "https://example.com/", "uri-reference": "https://example.com/", "uuid": "00000000-0000-4000-8000-000000000000",
}

func (m *maker) text(s *schema) (jsontext.Value, error) {
	if err := m.spend(max(s.MinLength, 0) / 8); err != nil {
		return nil, err
	}
	longest := max(*cmp.Or(s.MaxLength, new(math.MaxInt)), 0)
	// Go reads no lookahead or back-reference. Such a pattern is left out, as some hosts do.
	if pattern, err := syntax.Parse(s.Pattern, syntax.Perl); err == nil && s.Pattern != "" {
		return m.matching(pattern, s.MinLength, longest)
	}
	if s.ContentEncoding == "base64" {
		return jsonx.Quote(base64.StdEncoding.EncodeToString([]byte("sample"))), nil
	}
	if text, ok := formats[s.Format]; ok {
		return jsonx.Quote(text), nil
	}
	text := fmt.Sprintf("sample-%04x", m.random.IntN(1<<16))
	text += strings.Repeat("x", max(s.MinLength, len(text))-len(text))
	return jsonx.Quote(text[max(len(text)-longest, 0):]), nil
}

// matching draws texts until one has a length that fits.
func (m *maker) matching(pattern *syntax.Regexp, shortest, longest int) (jsontext.Value, error) {
	for extra := 1; ; extra++ {
		var b strings.Builder
		if err := m.write(&b, pattern, min(extra, shortest)+2); err != nil {
			return nil, err
		}
		text := b.String()
		if last := len(pattern.Sub) - 1; last < 0 || pattern.Sub[last].Op != syntax.OpEndText && pattern.Op == syntax.OpConcat {
			text += strings.Repeat("x", max(shortest-utf8.RuneCountInString(text), 0)) // the end is not anchored
		}
		if length := utf8.RuneCountInString(text); length >= shortest && length <= longest {
			return jsonx.Quote(text), nil
		}
	}
}

// write appends a match of re, in which each repetition runs at most extra times more than it must.
func (m *maker) write(b *strings.Builder, re *syntax.Regexp, extra int) error {
	if err := m.spend(1); err != nil {
		return err
	}
	parts, least, most := re.Sub, 1, 1
	switch re.Op {
	case syntax.OpLiteral:
		b.WriteString(string(re.Rune))
	case syntax.OpCharClass:
		b.WriteRune(m.pick(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		b.WriteByte('x')
	case syntax.OpAlternate:
		parts = parts[m.random.IntN(len(parts)):][:1]
	case syntax.OpStar:
		least, most = 0, -1
	case syntax.OpPlus:
		most = -1
	case syntax.OpQuest:
		least = 0
	case syntax.OpRepeat:
		least, most = re.Min, re.Max
	default:
	}
	if most < 0 || most > least+extra {
		most = least + extra
	}
	for range least + m.random.IntN(most-least+1) {
		for _, part := range parts {
			if err := m.write(b, part, extra); err != nil {
				return err
			}
		}
	}
	return nil
}

// pick returns a rune from pairs of bounds, a printable ASCII one if there is any.
func (m *maker) pick(ranges []rune) rune {
	var printable []rune
	for i := 0; i < len(ranges); i += 2 {
		for r := max(ranges[i], '!'); r <= min(ranges[i+1], '~'); r++ {
			printable = append(printable, r)
		}
	}
	if len(printable) == 0 {
		return cmp.Or(ranges...)
	}
	return printable[m.random.IntN(len(printable))]
}

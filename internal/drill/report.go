package drill

import (
	"fmt"
	"html"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// A Row is one client's result.
type Row struct {
	Client string
	*Result
}

// WriteTable writes a line for each row.
func WriteTable(w io.Writer, rows []Row) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if rows[0].Waits != nil {
		fmt.Fprintln(table, "client\tlost\tattempts a call, at all hosts\tp99 wait")
		for _, r := range rows {
			fmt.Fprintf(table, "%s\t%d of %d\t%.3f\t%.1f s\n", r.Client, r.Lost, r.Calls, r.AllAttemptsPerCall(), r.P99().Seconds())
		}
		return table.Flush()
	}
	fmt.Fprintln(table, "client\tlost\tattempts a call\tmost retries in 100 ms\tdone after")
	for _, r := range rows {
		fmt.Fprintf(table, "%s\t%d of %d\t%.3f\t%d\t%.1f s\n", r.Client, r.Lost, r.Calls, r.AttemptsPerCall(), r.PeakRetries(), r.Duration.Seconds())
	}
	return table.Flush()
}

// A chart has the attempts of each row in columns of equal time, on one scale. For streamed calls it
// has the longest wait in place of them.
type chart struct {
	of            string
	step          time.Duration
	all, accepted [][]int // by row, then column
	highest       int
}

func newChart(rows []Row, columns int) chart {
	var longest time.Duration
	for _, r := range rows {
		longest = max(longest, r.Duration)
	}
	const unit = 100 * time.Millisecond
	c := chart{step: (longest / time.Duration(columns)).Truncate(unit) + unit, highest: 1}
	c.of = "Attempts at the provider"
	if c.step > time.Second { // or traffic that comes by the second would seem to pulse
		c.step = (c.step + time.Second - 1).Truncate(time.Second)
	}
	for _, r := range rows {
		all, accepted := make([]int, longest/c.step+1), make([]int, longest/c.step+1)
		for _, a := range r.Attempts {
			column := a.At / c.step
			if all[column]++; a.OK {
				accepted[column]++
			}
		}
		if r.Waits != nil {
			c.of = "The longest wait, in seconds, of the calls begun"
			all = longestWaits(r.Waits, c.step, len(all))
			accepted = all
		}
		c.highest = max(c.highest, slices.Max(all))
		c.all, c.accepted = append(c.all, all), append(c.accepted, accepted)
	}
	return c
}

func longestWaits(waits []Wait, step time.Duration, columns int) []int {
	seconds := make([]int, columns)
	for _, w := range waits {
		seconds[w.At/step] = max(seconds[w.At/step], int(math.Ceil(w.Took.Seconds())))
	}
	return seconds
}

func (c chart) span() time.Duration { return c.step * time.Duration(len(c.all[0])) }

// Plot returns the load on the provider over time, for a terminal.
func Plot(rows []Row) string {
	const columns, height = 70, 5
	bars := []rune(" ▁▂▃▄▅▆▇█")
	c, steps := newChart(rows, columns), len(bars)-1
	var b strings.Builder
	fmt.Fprintf(&b, "%s in each %v:\n", c.of, c.step)
	for i, r := range rows {
		fmt.Fprintf(&b, "\n%s\n", r.Client)
		for line := height - 1; line >= 0; line-- {
			text := fmt.Sprintf("%6s │", map[int]string{height - 1: strconv.Itoa(c.highest), 0: "0"}[line])
			for _, count := range c.all[i] {
				level := (count*height*steps + c.highest - 1) / c.highest // rounded up, so that one attempt shows
				text += string(bars[min(max(level-line*steps, 0), steps)])
			}
			fmt.Fprintln(&b, strings.TrimRight(text, " "))
		}
		fmt.Fprintf(&b, "%8s0 s%*s\n", "", len(c.all[i])-3, fmt.Sprintf("%g s", c.span().Seconds()))
	}
	return b.String()
}

// SVG returns the picture of [Plot], with what was accepted and what was refused told apart.
func SVG(title string, rows []Row) string {
	const left, width, top, panel, height = 60, 720, 70, 150, 96
	const refused, accepted = "#d55e00", "#0072b2"
	c := newChart(rows, 240)
	var b strings.Builder
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(&b, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(content))
	}
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" width="%[1]d" height="%[2]d" font-family="sans-serif" font-size="12">`+"\n",
		left+width+30, top+panel*len(rows))
	b.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	text(left, 24, `font-size="13" font-weight="bold"`, title)
	text(left, 44, "", fmt.Sprintf("%s in each %v", c.of, c.step))
	if rows[0].Waits == nil {
		text(left+width-140, 44, `fill="`+accepted+`"`, "■ accepted")
		text(left+width-60, 44, `fill="`+refused+`"`, "■ refused")
	}
	for i, r := range rows {
		base := float64(top + i*panel + 16 + height)
		text(left, base-height-8, `font-weight="bold"`, r.Client)
		text(left+width, base-height-8, `text-anchor="end"`, fmt.Sprintf("%d lost, %.2f attempts a call", r.Lost, r.AttemptsPerCall()))
		for layer, counts := range [][]int{c.all[i], c.accepted[i]} {
			fmt.Fprintf(&b, `<path fill="%s" d="M%d %.0f`, [...]string{refused, accepted}[layer], left, base)
			for column, count := range counts {
				fmt.Fprintf(&b, "V%.1fH%.1f", base-float64(count*height)/float64(c.highest), left+float64((column+1)*width)/float64(len(counts)))
			}
			fmt.Fprintf(&b, `V%.0fz"/>`+"\n", base)
		}
		fmt.Fprintf(&b, `<path fill="none" stroke="#555" d="M%d %.0fv%dh%d"/>`+"\n", left, base-height, height, width)
		text(left-6, base-height+8, `text-anchor="end"`, strconv.Itoa(c.highest))
		text(left-6, base, `text-anchor="end"`, "0")
		for tick := range 5 {
			text(left+float64(tick*width)/4, base+16, `text-anchor="middle"`, fmt.Sprintf("%.0f s", c.span().Seconds()*float64(tick)/4))
		}
	}
	return b.String() + "</svg>\n"
}

package report

import (
	"fmt"
	"html"
	"math"
	"strings"
)

const (
	chartWidth, rowHeight, top = 820, 17, 52
	parity, perDoubling        = 500.0, 90.0 // where a ratio of 1 is, and the scale
	leastLead, mostLead        = 0.4, 8.0    // bars stop at these
)

// Chart draws, as SVG, how far ahead of its better rival Gridis is in each row that has one.
func Chart(rows []Row) []byte {
	var bars strings.Builder
	y := top
	for _, row := range rows {
		if !row.Compared() {
			continue
		}
		lead := row.Ratio()
		if !row.Unit.MoreIsBetter {
			lead = 1 / lead
		}
		colour := "#2b7bba"
		if lead < 1 {
			colour = "#c8553d"
		}
		end := position(lead)
		fmt.Fprintf(&bars, `<text x="370" y="%d" text-anchor="end">%s</text>`, y+11, html.EscapeString(row.Group+": "+row.Name))
		fmt.Fprintf(&bars, `<rect x="%.1f" y="%d" width="%.1f" height="12" fill="%s"/>`, min(end, parity), y+1, math.Abs(end-parity), colour)
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s×</text>`+"\n", chartWidth-4, y+11, Short(lead))
		y += rowHeight
	}
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="11">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="10" y="20" font-size="13">How many times faster or smaller Gridis is than its better rival.</text>
`, chartWidth, y+10)
	for _, lead := range []float64{0.5, 1, 2, 4, 8} {
		svg = fmt.Appendf(svg, `<path d="M%.1f %dV%d" stroke="#ccc"/><text x="%.1[1]f" y="%[4]d" text-anchor="middle">%[5]v×</text>`+"\n",
			position(lead), top-4, y, top-8, lead)
	}
	return append(svg, bars.String()+"</svg>\n"...)
}

func position(lead float64) float64 {
	return parity + perDoubling*math.Log2(min(max(lead, leastLead), mostLead))
}

package main

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"strings"
)

// A frame is one screen, and how long it is shown.
type frame struct {
	screen  string
	seconds float64
}

// The size of a character, and the margin, in pixels.
const cellWidth, cellHeight, margin = 8.4, 19, 16

// animation shows the frames in a loop. A viewer that does not animate shows the last.
func animation(frames []frame) string {
	total := 0.0
	for _, f := range frames {
		total += f.seconds
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %d" font-family="ui-monospace,Menlo,Consolas,monospace" font-size="14">`+"\n",
		columns*cellWidth+2*margin, rows*cellHeight+2*margin)
	svg.WriteString(`<rect width="100%" height="100%" rx="8" fill="#16181d"/>` + "\n")
	start := 0.0
	for i, f := range frames {
		opacity := 0
		if i == len(frames)-1 {
			opacity = 1
		}
		fmt.Fprintf(&svg, `<g fill="#d7dae0" opacity="%d"><animate attributeName="opacity" calcMode="discrete" values="0;1;0" keyTimes="0;%.4f;%.4f" dur="%gs" repeatCount="indefinite"/>`+"\n",
			opacity, start/total, (start+f.seconds)/total, total)
		writeScreen(&svg, f.screen)
		svg.WriteString("</g>\n")
		start += f.seconds
	}
	return svg.String() + "</svg>\n"
}

// The sequences with which tmux sets a style, and what the program's own look like in the picture.
var (
	styled  = regexp.MustCompile(`(?:\x1b\[([0-9;]*)m)?([^\x1b]*)`)
	colours = map[string]string{"2": "#8b919c", "31": "#ff7b72", "32": "#7ee787", "33": "#e3b341", "36": "#76d7ea"}
)

func writeScreen(svg *strings.Builder, screen string) {
	// A style lasts beyond the end of its line.
	colour, weight := "inherit", "normal"
	for row, line := range strings.Split(screen, "\n") {
		var spans strings.Builder
		for _, piece := range styled.FindAllStringSubmatch(line, -1) {
			for code := range strings.SplitSeq(piece[1], ";") {
				switch code {
				case "0":
					colour, weight = "inherit", "normal"
				case "1":
					weight = "bold"
				case "39":
					colour = "inherit"
				default:
					colour = cmp.Or(colours[code], colour)
				}
			}
			if piece[2] != "" {
				fmt.Fprintf(&spans, `<tspan fill="%s" font-weight="%s">%s</tspan>`, colour, weight, html.EscapeString(piece[2]))
			}
		}
		if spans.Len() > 0 {
			fmt.Fprintf(svg, `<text x="%d" y="%d" xml:space="preserve">%s</text>`+"\n", margin, margin+(row+1)*cellHeight-5, spans.String())
		}
	}
}

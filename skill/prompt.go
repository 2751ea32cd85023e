package skill

import (
	"fmt"
	"strings"
	"unicode"
)

// A Listing is what an agent is told of a skill before it loads it.
type Listing struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Location is the absolute path of SKILL.md.
	Location string `json:"location"`
}

// Prompt returns the <available_skills> block for a system prompt, as the
// reference library writes it. The reference leaves the location unescaped;
// here its "&", "<" and ">" are escaped, so that a folder's name stays text.
func Prompt(skills []Listing) string {
	markup := []string{"&", "&amp;", "<", "&lt;", ">", "&gt;"}
	location := strings.NewReplacer(markup...)
	field := strings.NewReplacer(append(markup, `"`, "&quot;", "'", "&#x27;")...)

	var block strings.Builder
	block.WriteString("<available_skills>\n")
	for _, s := range skills {
		fmt.Fprintf(&block, "<skill>\n<name>\n%s\n</name>\n<description>\n%s\n</description>\n<location>\n%s\n</location>\n</skill>\n",
			field.Replace(s.Name), field.Replace(s.Description), location.Replace(s.Location))
	}
	block.WriteString("</available_skills>\n")
	return strings.Map(xmlRune, block.String())
}

// xmlRune replaces the characters that XML cannot hold, even as references.
// A quoted YAML value can spell them as escapes.
func xmlRune(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' || r == 0xfffe || r == 0xffff {
		return unicode.ReplacementChar
	}
	return r
}

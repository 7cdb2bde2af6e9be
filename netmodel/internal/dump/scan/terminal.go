package scan

import "strings"

// This file removes what a terminal adds to a tool's output.

// colourCode matches the ANSI escape sequences that a terminal's log, or grep --color=always, leaves in a file.
var colourCode = Pattern(`\x1b\[[0-9;]*[mK]`)

func withoutColours(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colourCode().ReplaceAllString(line, "")
}

// prompt matches a line that starts with the usual prompt of a shell, or that is from sudo or script.
var prompt = Pattern(`^(\([\w.-]+\) )?(` +
	`(\[[\w.-]+@[^\]]+\] ?[$#%]|[\w.-]+@[\w.-]+(:[~/]\S*| \S+) ?[$#%]|(ba)?sh-[\d.]+[$#]|\$|[\w.-]+:[~/]\S* #)(\s|$)|` +
	`PS [A-Z]:\\[^>]*>|\[sudo\] password for |Script (started|done) on )`)

// withoutPrompts empties the lines that match prompt, and so keeps the numbers of the others.
func withoutPrompts(text string) string {
	var kept strings.Builder
	at, copied := 0, 0
	for line := range strings.Lines(text) {
		if MayBePrompt(line) && prompt().MatchString(withoutColours(line)) {
			kept.WriteString(text[copied:at])
			copied = at + len(strings.TrimSuffix(line, "\n"))
		}
		at += len(line)
	}
	if copied == 0 {
		return text
	}
	kept.WriteString(text[copied:])
	return kept.String()
}

// MayBePrompt reports whether a text has a piece of one of the prompts that [New] removes. It is quick, and spares
// nearly all lines of a large file the regular expression.
func MayBePrompt(line string) bool {
	for _, mark := range []string{"@", "$", "sh-", ":~", ":/", `:\`, "[sudo]", "Script "} {
		if strings.Contains(line, mark) {
			return true
		}
	}
	return false
}

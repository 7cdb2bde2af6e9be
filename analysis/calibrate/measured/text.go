package measured

import (
	"regexp"
	"strings"
)

var (
	// invisible matches a terminal's escapes, a zero-width space, and the byte order
	// mark that is left inside a file made by joining others.
	invisible = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\x1b\(B|[\x{200B}\x{FEFF}]`)

	// streamTag matches what mpirun --tag-output and --timestamp-output put before a line.
	streamTag = regexp.MustCompile(`^[^<#]*?(?:,(\d+)\](?:\[[^\]]*\])?)?<std(?:out|err)>:`)

	// labels matches times of day, and the ranks from srun --label and mpiexec -prepend-rank.
	labels = regexp.MustCompile(`^(?:(?:(\d+):|\[(\d+)\]|\[ ?\d+\.\d+\]|` +
		`\[?(?:\d{4}-\d\d-\d\d[T ]|(?:[A-Z][a-z]{2} ){1,2}\d\d? )?` +
		`\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?\]?:?` +
		`)(?: |$))+`)
)

// clean returns a line as the benchmark printed it, with one space between
// fields, and the rank that the launcher labelled it with, if any.
func clean(raw string) (line, rank string) {
	if strings.ContainsAny(raw, "\x1b\u200B\uFEFF") {
		raw = invisible.ReplaceAllString(raw, "")
	}
	raw = strings.TrimSpace(raw)
	if strings.Contains(raw, "<std") {
		if m := streamTag.FindStringSubmatch(raw); m != nil {
			raw, rank = strings.ReplaceAll(raw, m[0], ""), m[1] // A line written in pieces has the tag before each.
		}
	}
	line = strings.Join(strings.Fields(raw), " ")
	if m := labels.FindStringSubmatch(line); m != nil {
		return line[len(m[0]):], rank + m[1] + m[2]
	}
	return line, rank
}

// find is FindStringSubmatch behind a cheap test for a word that every match has.
func find(pattern *regexp.Regexp, word, line string) []string {
	if !strings.Contains(line, word) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

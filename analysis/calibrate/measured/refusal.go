package measured

import (
	"fmt"
	"regexp"
	"strings"
)

const expectedInput = "give the whole output of an OSU micro-benchmark (such as osu_latency or osu_bw), " +
	"IMB-MPI1 or HPCC"

var (
	ncclHeader = regexp.MustCompile(`^#.*(?:nThread \d+ nGpus|algbw busbw)`)

	// Two lines of such a form are taken as a table.
	separatedRows = regexp.MustCompile(`(?m)(?:^(?:[^\s,;]+(?:[,;] ?[^\s,;]*)+|[a-z_]+(?:\t\S+){2,})(?:\n|\z)){2}`)
	bareRows      = regexp.MustCompile(`(?m)(?:^[ \t]*\d+(?:[ \t]+[\d.,]+)+[ \t]*(?:\n|\z)){2}`)
)

// foreignHeader reports whether a line heads the table of another tool. It starts a
// section that is left out, so that those rows cannot join the table before them.
func (p *parser) foreignHeader(line string) bool {
	var name string
	switch {
	case strings.HasPrefix(line, "#bytes #iterations"):
		name = "the output of perftest"
	case ncclHeader.MatchString(line):
		name = "the output of nccl-tests"
	default:
		return false
	}
	if p.open == nil || p.open.Name != name {
		p.openSection(Table{Name: name}, "", "").skip = "it does not measure MPI"
	}
	return true
}

// refusal says what a file without a usable table seems to be, and what to give instead.
func refusal(path, text string, warnings []string) error {
	const mostWarnings = 3
	var seems string
	switch head := text[:min(len(text), 64<<10)]; {
	case strings.TrimSpace(text) == "":
		seems = "is empty"
	case len(warnings) == 0 && strings.Contains(head, "\x00"):
		seems = "is binary, or UTF-16 without a byte order mark, and not plain text"
	case separatedRows.MatchString(head):
		seems = "seems to be CSV or another table of separated values"
	case len(warnings) > 0 && strings.Contains(head, "\uFFFD"):
		seems = "has no usable table, and has bytes that are not UTF-8"
	case len(warnings) > 0:
		seems = "has no usable table"
	case strings.Contains(text, "HPC Challenge Benchmark"):
		seems = "is from a run of HPCC that ended before its summary"
	case strings.Contains(text, "MPI Benchmark"):
		seems = "is from a run of IMB that ended before its first table"
	case bareRows.MatchString(head):
		seems = "seems to be a table whose title lines are cut off"
	default:
		seems = "has no benchmark's table"
	}
	var details string
	for i, warning := range warnings {
		if i == mostWarnings {
			details += fmt.Sprintf("\n  and %d more", len(warnings)-i)
			break
		}
		details += "\n  " + warning
	}
	return fmt.Errorf("%s %s: %s%s", path, seems, expectedInput, details)
}

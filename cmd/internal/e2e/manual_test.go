//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// blocks returns a page's fenced blocks in one language.
func blocks(page, language string) (all []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		all = append(all, match[1])
	}
	return all
}

// follow saves the files of a page and runs its commands, in a copy of the samples. They must print what it shows.
func (s shell) follow(name string) (page string) {
	s.ok(`cp -R "$ROOT/samples" .`)
	page = string(must(os.ReadFile(filepath.Join(root, name))))
	for _, file := range regexp.MustCompile("(?s)Save this as `([^`]+)`:\n\n```toml\n(.*?)```").FindAllStringSubmatch(page, -1) {
		s.write(file[1], file[2])
	}
	var output string
	for _, line := range regexp.MustCompile(`(?m)^(?:go run \./cmd/)?(vef-.*)$`).FindAllStringSubmatch(page, -1) {
		output += s.ok(line[1])
	}
	shown := blocks(page, "text")
	if shown == nil || slices.ContainsFunc(shown, func(block string) bool { return !strings.Contains(output, block) }) {
		s.Errorf("%s does not show what its commands print:\n%s", name, output)
	}
	return page
}

func TestREADME(t *testing.T) { newShell(t).follow("README.md") }

func TestTutorial(t *testing.T) { newShell(t).follow("docs/tutorial.md") }

func TestTrainingTutorial(t *testing.T) { newShell(t).follow("docs/tutorial-training.md") }

func TestGatewaysPage(t *testing.T) { newShell(t).follow("docs/gateways.md") }

func TestCongestionTutorial(t *testing.T) {
	s := newShell(t)
	cells := blocks(s.follow("docs/tutorial-congestion.md"), "python")
	needPython(t, "duckdb, matplotlib, pandas, pyarrow")
	s.write("cells.py", strings.Join(cells, ""))
	if got := s.ok("MPLBACKEND=agg python3 cells.py; test -s times.png"); !strings.Contains(got, "400Gbps") || !strings.Contains(got, "host2") {
		t.Errorf("the notebook prints\n%s", got)
	}
}

func TestLinksLeadSomewhereAndEveryPageIsListed(t *testing.T) {
	pages, linked := must(filepath.Glob(root+"/docs/*.md")), map[string]bool{}
	for _, page := range append(pages, root+"/README.md", root+"/samples/README.md") {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(string(must(os.ReadFile(target)))), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
			linked[target] = linked[target] || page == root+"/README.md"
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

// anchors returns the names that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}

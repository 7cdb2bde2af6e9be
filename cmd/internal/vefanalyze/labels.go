package vefanalyze

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/analysis/study"
	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// labels returns the label of each run folder: that of --label, or else that from its study, or else its path.
func labels(c *cli.Context, dirs []string) ([]string, error) {
	given := c.StringSlice("label")
	if len(given) == 0 {
		chosen := study.Labels(dirs)
		for i, path := range withoutSharedFolders(dirs) {
			chosen[i] = cmp.Or(chosen[i], path)
		}
		return chosen, nil
	}
	if len(given) != len(dirs) {
		return nil, command.Usagef(c, "--label is given %s for %s: give it once for each, in their order",
			wording.Count(len(given), "time", "times"), wording.Count(len(dirs), "run", "runs"))
	}
	for i, label := range given {
		if label == "" {
			return nil, command.Usagef(c, "the --label of %s is empty: give it a text", dirs[i])
		}
		if slices.Contains(given[:i], label) {
			return nil, command.Usagef(c, "two runs have the --label %q: give each its own", label)
		}
	}
	return given, nil
}

// shortPath is the most bytes of a path that is short enough to head a column.
const shortPath = 24

// withoutSharedFolders returns the paths, without the folders that they all start with if any is long.
func withoutSharedFolders(dirs []string) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, filepath.Clean(dir))
	}
	if !slices.ContainsFunc(paths, func(path string) bool { return len(path) > shortPath }) {
		return paths
	}
	shared, _ := filepath.Split(paths[0])
	for slices.ContainsFunc(paths, func(path string) bool { return !strings.HasPrefix(path, shared) }) {
		shared, _ = filepath.Split(shared[:len(shared)-1])
	}
	for i := range paths {
		paths[i] = paths[i][len(shared):]
	}
	return paths
}

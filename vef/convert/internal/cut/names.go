package cut

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// findRegion returns the region whose path is name or, failing that, the only one whose path ends with it. A leading
// slash asks for a whole path.
func findRegion(regions []vef.Region, name string) (int, error) {
	if len(regions) == 0 {
		return 0, errors.New("there are no regions: record the program with them, or cut with --between")
	}
	var found []int
	for i, r := range regions {
		if r.Path == name || "/"+r.Path == name {
			return i, nil
		}
		if r.Name == name || endsWithNames(r.Path, name) {
			found = append(found, i)
		}
	}
	switch len(found) {
	case 0:
		return 0, fmt.Errorf("there is no region %s: %s", quote(name), suggest(regions, name))
	case 1:
		return found[0], nil
	}
	return 0, fmt.Errorf("%d regions are called %s: give more of the path, as in %s",
		len(found), quote(name), listPaths(regions, found))
}

// endsWithNames reports whether a path ends in a slash between two names, and then suffix.
func endsWithNames(path, suffix string) bool {
	outer, found := strings.CutSuffix(path, "/"+suffix)
	backslashes := len(outer) - len(strings.TrimRight(outer, `\`))
	return found && backslashes%2 == 0
}

// suggest says which regions a user may have meant: those whose names contain the last name of the given path, as a
// function's signature does, and those with a similar name. If there are none, it lists the outermost.
func suggest(regions []vef.Region, path string) string {
	path = strings.TrimRight(path, "/")
	name := wording.Fold(fmt.Sprintf("%.256s", path[strings.LastIndex(path, "/")+1:]))
	var containing, similar, all []int
	for i, r := range regions {
		all = append(all, i)
		if other := wording.Fold(r.Name); strings.Contains(other, name) {
			containing = append(containing, i)
		} else if levenshtein.ComputeDistance(name, other) <= min(len(name)/2, 3) {
			similar = append(similar, i)
		}
	}
	if near := append(containing, similar...); near != nil {
		return "did you mean " + listPaths(regions, near) + "?"
	}
	slices.SortStableFunc(all, func(a, b int) int {
		return strings.Count(regions[a].Path, "/") - strings.Count(regions[b].Path, "/")
	})
	return "name " + listPaths(regions, all)
}

// listPaths returns the first few paths as alternatives. They stand between quotes as they must be typed.
func listPaths(regions []vef.Region, indexes []int) string {
	const most = 6
	var paths []string
	for _, i := range indexes[:min(len(indexes), most)] {
		paths = append(paths, quote(regions[i].Path))
	}
	if len(indexes) > most {
		paths = append(paths, fmt.Sprintf("one of %d more", len(indexes)-most))
	}
	return strings.Join(paths, " or ")
}

// quote puts a path between quotes. It escapes what cannot be printed, but leaves the path's own backslashes single.
func quote(path string) string { return strings.ReplaceAll(fmt.Sprintf("%q", path), `\\`, `\`) }

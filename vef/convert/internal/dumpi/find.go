package dumpi

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

var (
	rankFileName = regexp.MustCompile(`^(.*)-(\d{4,9})\.(?i:bin)$`)
	metaLine     = regexp.MustCompile(`^numprocs\s*=`)
)

// IsBinary reports whether a file is a binary rank file, or a meta file that the user has named.
func IsBinary(head *input.Head) bool {
	return strings.HasPrefix(head.Bytes, magic) || head.Named && isMeta(head)
}

func isMeta(head *input.Head) bool { return slices.ContainsFunc(head.Lines, metaLine.MatchString) }

// readMeta returns a meta file's keys.
func readMeta(in *input.Input, path string) (map[string]string, error) {
	keys := map[string]string{}
	return keys, in.EachLine(path, func(text []byte, _ int64) error {
		if key, value, ok := strings.Cut(string(text), "="); ok {
			keys[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
		return nil
	})
}

// A run is the files in one folder that share a prefix.
type run struct {
	meta, numprocs string         // the meta file and what it says; "" without one
	ranks          map[int]string // paths
}

// runs holds the runs of a folder, by the prefix of their files.
type runs map[string]*run

func (all runs) get(prefix string) *run {
	if all[prefix] == nil {
		all[prefix] = &run{ranks: map[int]string{}}
	}
	return all[prefix]
}

// choose returns the run that contains the file which the user named, or the only run of a folder.
func (all runs) choose(in *input.Input, folder string) (*run, error) {
	for _, r := range all {
		if r.meta == in.Path || slices.Contains(slices.Collect(maps.Values(r.ranks)), in.Path) {
			return r, nil
		}
	}
	switch {
	case !in.IsFolder(in.Path):
		return &run{ranks: map[int]string{0: in.Path}}, nil
	case len(all) > 1:
		return nil, fmt.Errorf("%s holds %d DUMPI runs (%s): name the meta file or a rank file of one",
			folder, len(all), strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	return slices.Collect(maps.Values(all))[0], nil
}

// findBinary returns the run of the given files: the one named, or those of a
// folder that [IsBinary] accepts.
func findBinary(in *input.Input, found []string) (*run, error) {
	folder, all := filepath.Dir(found[0]), runs{}
	files, _, err := in.List(folder)
	if err != nil {
		return nil, err
	}
	var metas []string
	for _, path := range files {
		_, isFound := slices.BinarySearch(found, path)
		if m := rankFileName.FindStringSubmatch(input.BaseName(path)); m != nil {
			rank, _ := strconv.Atoi(m[2]) // at most nine digits
			all.get(m[1]).ranks[rank] = path
		} else if isFound || strings.EqualFold(filepath.Ext(input.BaseName(path)), ".meta") {
			head, err := in.Head(path)
			if err != nil {
				return nil, err
			} else if strings.HasPrefix(head.Bytes, magic) {
				all.get(input.BaseName(path)).ranks[0] = path
			} else if isMeta(head) {
				metas = append(metas, path)
			}
		}
	}
	for _, path := range metas {
		keys, err := readMeta(in, path)
		if err != nil {
			return nil, err
		}
		// The prefix may carry a folder of the recording machine. If the files
		// were renamed, they follow the meta file's own name.
		prefix := keys["fileprefix"][strings.LastIndex(keys["fileprefix"], "/")+1:]
		if own := strings.TrimSuffix(input.BaseName(path), filepath.Ext(input.BaseName(path))); all[own] != nil {
			prefix = own
		}
		if r := all.get(prefix); r.meta == "" || path == in.Path {
			r.meta, r.numprocs = path, keys["numprocs"]
		}
	}
	return all.choose(in, folder)
}

// findText is findBinary for text files, whose ranks are the last numbers in their names.
func findText(in *input.Input, found []string) (*run, error) {
	folder, all := filepath.Dir(found[0]), runs{}
	if !in.IsFolder(in.Path) {
		var err error
		found, err = in.Series(in.Path)
		if err != nil {
			return nil, err
		}
	}
	for _, path := range found {
		pattern, rank := input.Numbered(path)
		all.get(pattern).ranks[max(rank, 0)] = path
	}
	return all.choose(in, folder)
}

// paths returns the rank files in order, if they are those of a job of so many
// ranks. witness says how that number is known.
func (r *run) paths(ranks int, witness string) ([]string, error) {
	var paths []string
	for rank := 0; r.ranks[rank] != ""; rank++ {
		paths = append(paths, r.ranks[rank])
	}
	switch {
	case len(paths) < ranks:
		return nil, fmt.Errorf("ranks are missing: %s says that the job had %d, but there are files for %d, "+
			"and none for rank %d: put the file of every rank in one folder, "+
			"with the rank's number at the end of its name", witness, ranks, len(r.ranks), len(paths))
	case len(r.ranks) > ranks:
		return nil, fmt.Errorf("%s says that the job had %d ranks, but there are %d rank files: "+
			"keep only one run's files under each prefix", witness, ranks, len(r.ranks))
	}
	return paths, nil
}

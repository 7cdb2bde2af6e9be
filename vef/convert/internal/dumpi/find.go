package dumpi

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var rankFileName = regexp.MustCompile(`^(.*)-(\d{4,9})\.(?i:bin)$`)

// Detect reports whether path is a rank file, a meta file, or a folder with either.
func Detect(path string) bool {
	entries, err := os.ReadDir(path)
	if err != nil {
		return isRankFile(path) || readMeta(path) != nil
	}
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		file := filepath.Join(path, e.Name())
		return isRankFile(file) || hasExtension(file, ".meta") && readMeta(file) != nil
	})
}

func isRankFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && hasMagic(path, 0)
}

func hasExtension(name, extension string) bool {
	return strings.EqualFold(filepath.Ext(name), extension)
}

// readMeta returns a meta file's keys, or nil if path is not one.
func readMeta(path string) map[string]string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	keys := map[string]string{}
	lines := bufio.NewScanner(transform.NewReader(io.LimitReader(file, 1<<20), unicode.BOMOverride(transform.Nop)))
	for lines.Scan() {
		for line := range strings.SplitSeq(lines.Text(), "\r") {
			if key, value, ok := strings.Cut(line, "="); ok {
				keys[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
			}
		}
	}
	if _, ok := keys["numprocs"]; !ok {
		return nil
	}
	return keys
}

// A run is the files in one folder that share a prefix.
type run struct {
	meta, numprocs string         // the meta file and what it says; "" without one
	ranks          map[int]string // paths
}

// findRun returns the run to which a meta file or a rank file belongs, or the
// only one in a folder.
func findRun(path string) (*run, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		path = filepath.Clean(path)
		runs, err := listRuns(filepath.Dir(path), path)
		if err != nil {
			return nil, err
		}
		for _, r := range runs {
			if r.meta == path || slices.Contains(slices.Collect(maps.Values(r.ranks)), path) {
				return r, nil
			}
		}
		return &run{ranks: map[int]string{0: path}}, nil
	}
	runs, err := listRuns(path, "")
	switch {
	case err != nil:
		return nil, err
	case len(runs) == 0:
		return nil, fmt.Errorf("%s holds no DUMPI files: give the folder with PREFIX.meta and PREFIX-0000.bin", path)
	case len(runs) > 1:
		return nil, fmt.Errorf("%s holds %d DUMPI runs (%s): name the meta file or a rank file of one",
			path, len(runs), strings.Join(slices.Sorted(maps.Keys(runs)), ", "))
	}
	return slices.Collect(maps.Values(runs))[0], nil
}

// listRuns groups a folder's files by prefix. The file named, if it is a meta
// file, is taken whatever its name, and in preference to others.
func listRuns(dir, named string) (map[string]*run, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	runs := map[string]*run{}
	get := func(prefix string) *run {
		if runs[prefix] == nil {
			runs[prefix] = &run{ranks: map[int]string{}}
		}
		return runs[prefix]
	}
	var metas []string
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch m := rankFileName.FindStringSubmatch(e.Name()); {
		case strings.HasPrefix(e.Name(), "._"): // macOS's companion files
		case m != nil:
			rank, _ := strconv.Atoi(m[2]) // at most nine digits
			get(m[1]).ranks[rank] = path
		case hasExtension(path, ".meta") || path == named:
			metas = append(metas, path)
		case isRankFile(path):
			get(e.Name()).ranks[0] = path
		}
	}
	for _, path := range metas {
		keys := readMeta(path)
		if keys == nil {
			continue
		}
		// The prefix may carry a folder of the recording machine. If the files
		// were renamed, they follow the meta file's own name.
		prefix := keys["fileprefix"][strings.LastIndex(keys["fileprefix"], "/")+1:]
		if own := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)); runs[own] != nil {
			prefix = own
		}
		if r := get(prefix); r.meta == "" || path == named {
			r.meta, r.numprocs = path, keys["numprocs"]
		}
	}
	return runs, nil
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
		return nil, fmt.Errorf("ranks are missing: %s says that the job had %d, but there are files for %d, and none for rank %d: "+
			"put every PREFIX-NNNN.bin of the run in one folder", witness, ranks, len(r.ranks), len(paths))
	case len(r.ranks) > ranks:
		return nil, fmt.Errorf("%s says that the job had %d ranks, but there are %d rank files: keep only one run's files under each prefix",
			witness, ranks, len(r.ranks))
	}
	return paths, nil
}

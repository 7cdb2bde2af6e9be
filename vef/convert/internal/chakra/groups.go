package chakra

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/gpu"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/support/textfile"
)

// A listedGroup is an entry of the metadata node that PyTorch writes when its process groups are set up.
type listedGroup struct {
	Name        string `json:"pg_name"`
	Description string `json:"pg_desc"`
	Ranks       []int  `json:"ranks"` // empty for all
	Size        int    `json:"group_size"`
}

// readMetadata keeps the groups of a metadata node. Its input is a JSON array, in the text of a Python list.
func (f *file) readMetadata(n *nodeFields) error {
	if !bytes.Contains(n.name, []byte("process_group:init")) {
		return nil
	}
	return eachField(n.inputs, func(values field) error {
		var listed []listedGroup
		text := bytes.TrimSuffix(bytes.TrimPrefix(values.bytes, []byte("['")), []byte("']"))
		if values.number != inputsValues {
			return nil
		} else if err := json.Unmarshal(text, &listed); err != nil {
			return fmt.Errorf("its list of process groups cannot be read (%w): convert the trace to Chakra again", err)
		}
		f.listed = append(f.listed, listed...)
		return nil
	})
}

// groupFileStart matches the start of a file such as {"1": [0, 1], "2": [2, 3]}.
var groupFileStart = regexp.MustCompile(`\A\s*\{\s*"[^"]*"\s*:\s*\[\s*\d`)

// readGroupFile returns the groups in the JSON file beside the ranks' files, or nil if there is none. Among several,
// it takes the one whose name is the trace's.
func readGroupFile(in *input.Input, rankPath string) (groups map[string][]int, err error) {
	paths, _, _ := in.List(filepath.Dir(rankPath)) // a folder that cannot be listed has none
	paths = slices.DeleteFunc(paths, func(path string) bool {
		if strings.HasSuffix(input.BaseName(path), ".et") {
			return true
		}
		head, err := in.Head(path)
		return err != nil || !groupFileStart.MatchString(head.Text)
	})
	pattern, _ := input.Numbered(rankPath)
	prefix, _, _ := strings.Cut(pattern, "*")
	own := strings.TrimRight(prefix, "._-") + ".json"
	if i := slices.IndexFunc(paths, func(path string) bool { return input.BaseName(path) == own }); i >= 0 {
		paths = paths[i : i+1]
	}
	if len(paths) == 0 {
		return nil, nil
	} else if len(paths) > 1 {
		return nil, fmt.Errorf("%s and %s could both list the process groups: call the right one %s",
			paths[0], paths[1], own)
	}
	file, err := in.Open(paths[0])
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := json.NewDecoder(textfile.Text(file)).Decode(&groups); err != nil {
		return nil, fmt.Errorf(`%s does not list process groups (%w): write it like {"1": [0, 1], "2": [2, 3]}`,
			paths[0], err)
	}
	return groups, nil
}

// resolveGroups gives the files' groups their members, and returns the size of the job as in [gpu.Trace.World].
// The members are those in the JSON file, or in the metadata node, or else the ranks that use the group's name.
func resolveGroups(in *input.Input, files []*file) (world int, err error) {
	users := map[string][]int{}
	for _, f := range files {
		for name := range f.groups {
			users[name] = append(users[name], f.Number)
		}
	}
	var beside map[string][]int
	delete(users, "")
	if len(users) > 0 {
		beside, err = readGroupFile(in, files[0].Path)
		if err != nil {
			return 0, err
		}
	}
	highest := 0
	include := func(ranks ...int) {
		for _, rank := range ranks {
			highest = max(highest, rank)
		}
	}
	for _, ranks := range beside {
		include(ranks...)
	}
	for _, f := range files {
		include(f.Number)
		for _, listed := range f.listed {
			include(listed.Size - 1)
			include(listed.Ranks...)
		}
		for _, n := range f.nodes {
			if n.op != nil {
				include(n.op.Peer)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(f.groups)) {
			g := f.groups[name]
			i := slices.IndexFunc(f.listed, func(listed listedGroup) bool { return listed.Name == name })
			if i >= 0 && f.listed[i].Description != "undefined" {
				g.Description = f.listed[i].Description
			}
			switch {
			case len(beside[name]) > 0:
				g.Ranks = beside[name]
			case i >= 0 && len(f.listed[i].Ranks) > 0 && g.Description != "default_pg":
				g.Ranks = f.listed[i].Ranks
			case i < 0 && len(users[name]) < len(files):
				g.Ranks = users[name]
			}
		}
	}
	if highest >= gpu.MaxRanks {
		return 0, fmt.Errorf("%s has a process group with rank %d, but a job has at most %d ranks: check the groups",
			in.Path, highest, gpu.MaxRanks)
	} else if highest == 0 {
		return 0, nil
	}
	return highest + 1, nil
}

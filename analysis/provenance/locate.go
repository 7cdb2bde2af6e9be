package provenance

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/support/realpath"
)

// A run is where a saved run is now.
type run struct {
	name  string   // as the user gave it
	paths []string // absolute: as the user reaches it, and without symbolic links if that differs
}

func newRun(dir string) *run {
	r := &run{name: dir}
	if named, err := realpath.Abs(dir); err == nil {
		r.paths = append(r.paths, named)
		if resolved, err := filepath.EvalSymlinks(named); err == nil && resolved != named {
			r.paths = append(r.paths, resolved)
		}
	}
	if dir == "." && len(r.paths) > 0 {
		r.name = r.paths[0]
	}
	return r
}

// locate sets found and passedOver. Content decides, and where no place has the content that the run read, the
// likeliest place does. Nothing is hashed in the usual case, in which there is one place to choose from.
func (in *input) locate() {
	in.found = in.path
	if isStream(in.path) {
		return
	}
	places := in.recordedPlaces()
	if len(places) > 0 {
		in.found = places[0]
	}
	if len(places) == 1 && in.relative != "" {
		return
	}
	for _, place := range places {
		if in.choose(place, places) {
			in.noteEditedCopy()
			return
		}
	}
	if len(places) > 0 && in.relative != "" {
		return
	}
	// The inputs lie otherwise around the run than they did, or the run does not say how they lay.
	for place := range in.namesakes() {
		if in.choose(place, places) {
			return
		}
		if in.relative == "" && len(places) == 0 && in.found == in.path {
			in.found = place
		}
	}
}

// noteEditedCopy sets passedOver if the run does not say how its inputs lay around it, and the nearest file of the
// input's name is another than the one found, with other content. The run may then be in a copy of its project.
func (in *input) noteEditedCopy() {
	if in.relative != "" {
		return
	}
	for place := range in.namesakes() {
		if !realpath.Same(place, in.found) && len(in.differences(place)) > 0 {
			in.passedOver = place
		}
		return
	}
}

// isStream reports whether a path names a pipe or an open descriptor, which reading for its hash might use up.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") ||
		err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// choose takes a place if it has the content that the run read. recorded is what recordedPlaces returned.
func (in *input) choose(place string, recorded []string) bool {
	if len(in.differences(place)) > 0 {
		return false
	}
	in.found = place
	if len(recorded) > 0 && recorded[0] != place {
		in.passedOver = recorded[0]
	}
	return true
}

// recordedPlaces returns the distinct files or folders at the input's relative and absolute paths. The relative path
// comes first, so that a copy of a project reads its own files.
func (in *input) recordedPlaces() (places []string) {
	var candidates []string
	if in.relative != "" {
		for _, dir := range in.run.paths {
			candidates = append(candidates, withLostBytes(filepath.Join(dir, in.relative)))
		}
	}
	// If the two paths agree, nothing has moved, and another file that a symbolic link brings near is no candidate.
	if i := slices.IndexFunc(candidates, func(place string) bool { return realpath.Same(place, in.path) }); i >= 0 {
		return candidates[i : i+1]
	}
	for _, place := range append(candidates, withLostBytes(in.path)) {
		isKnown := slices.ContainsFunc(places, func(other string) bool { return realpath.Same(other, place) })
		if !isKnown && in.isAt(place) {
			places = append(places, place)
		}
	}
	return places
}

// withLostBytes returns a file whose path is the given one, apart from the bytes that were not UTF-8, as in a name in
// Latin-1. JSON and TOML cannot hold those, and have U+FFFD for each.
func withLostBytes(path string) string {
	if strings.Contains(path, "\ufffd") {
		pattern := strings.NewReplacer("\ufffd", "?", "*", "[*]", "?", "[?]", "[", "[[]").Replace(path)
		if matches, _ := filepath.Glob(pattern); len(matches) == 1 {
			return matches[0]
		}
	}
	return path
}

// namesakes yields each file or folder that an ending of the input's former path names, in the run folder or one above
// it. Nearer folders come first, and in each the longer endings.
func (in *input) namesakes() iter.Seq[string] {
	parts := strings.FieldsFunc(in.path, func(r rune) bool { return r == '/' || r == '\\' })
	return func(yield func(string) bool) {
		for _, dir := range in.run.paths {
			for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
				for first := range parts {
					place := filepath.Join(dir, filepath.Join(parts[first:]...))
					if in.isAt(place) && !yield(place) {
						return
					}
				}
			}
		}
	}
}

// isAt reports whether a place has a plain file, or a folder if the input is one.
func (in *input) isAt(place string) bool {
	info, err := os.Stat(place)
	if _, isFile := in.digests[""]; isFile {
		return err == nil && info.Mode().IsRegular()
	}
	return err == nil && info.IsDir()
}

package input

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

var lastNumber = regexp.MustCompile(`^(.*?)(\d{1,9})((?:\.\pL\w*)*|\D*)$`)

// Numbered splits a file's name into the last number before its extensions, or
// -1, and a pattern that it shares with the other files of its series.
func Numbered(path string) (pattern string, number int) {
	m := lastNumber.FindStringSubmatch(BaseName(path))
	if m == nil {
		return BaseName(path), -1
	}
	number, _ = strconv.Atoi(m[2]) // at most nine digits
	return m[1] + "*" + m[3], number
}

// Series returns the files in path's folder, including path, that have the same pattern under [Numbered].
func (in *Input) Series(path string) ([]string, error) {
	files, _, err := in.List(filepath.Dir(path))
	pattern, _ := Numbered(path)
	return slices.DeleteFunc(files, func(file string) bool {
		other, _ := Numbered(file)
		return other != pattern
	}), err
}

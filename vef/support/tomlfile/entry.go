package tomlfile

import (
	"fmt"
	"path/filepath"

	"github.com/vefkit/vefkit/vef/support/realpath"
)

// An Entry is a key and its value, as text. Settings from the command line are entries too, without a File, so that
// one parser serves both.
type Entry struct {
	// Key is the full dotted path, as in "job.0.trace": the tables of an array are numbered from 0.
	// A key from a file is in lower case.
	Key string
	// Value is the value as a flag would have it: without quotes, and with commas between the items of a list.
	Value string
	// Items holds the items of a list, each with the list's key and place. It is nil for any other value.
	Items []Entry
	// File is the path of the file in which the key was written, or "".
	File string
	// Line is the key's line in File, from 1, or 0 if it has none.
	Line int
}

// Path returns the value as a path from the working folder. A path in a file is relative to that file.
func (e Entry) Path() string {
	if e.File == "" || filepath.IsAbs(e.Value) {
		return e.Value
	}
	dir, _ := filepath.Split(e.File) // filepath.Dir would clean it
	return realpath.Join(dir, e.Value)
}

// Errorf is [fmt.Errorf] with "file:line: " in front, or as much of that as the entry has.
func (e Entry) Errorf(format string, args ...any) error {
	switch err := fmt.Errorf(format, args...); {
	case e.File == "":
		return err
	case e.Line == 0:
		return fmt.Errorf("%s: %w", e.File, err)
	default:
		return fmt.Errorf("%s:%d: %w", e.File, e.Line, err)
	}
}

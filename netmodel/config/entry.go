package config

import (
	"fmt"
	"path/filepath"
)

// An Entry is a key and its value, as text.
type Entry struct {
	// Key is dotted, and from a file in lower case. The tables of an array are numbered from 0.
	Key string
	// Value has commas between the items of a list.
	Value string
	// Items is nil unless the value is a list.
	Items []Entry
	// File and Line say where it was written, if in a file. Its paths are relative to that.
	File string
	Line int
}

// Path returns the value as a path from the working folder.
func (e Entry) Path() string {
	if e.File == "" || filepath.IsAbs(e.Value) {
		return e.Value
	}
	return filepath.Join(filepath.Dir(e.File), e.Value)
}

// Errorf returns an error that starts with the entry's place, if it has one.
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

// Package choice turns a name from the configuration into the table entry that implements it. Every such name is
// looked up here before a run, so that a name without an implementation is an error.
package choice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Lookup returns the table's entry for name, which is the value of a configuration key. The configuration has already
// refused what a user misspelt, so an error means that the key accepts a name which nobody has implemented.
func Lookup[T any](table map[string]T, key, name string) (T, error) {
	entry, found := table[name]
	if !found {
		built := strings.Join(slices.Sorted(maps.Keys(table)), ", ")
		return entry, fmt.Errorf("%s=%s is not implemented: use one of %s", key, name, built)
	}
	return entry, nil
}

// Package choice turns a name from the configuration into the table entry that implements it. The replay looks
// up every such name here before the run, so that a name without an implementation is an error.
package choice

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Lookup returns the table's entry for name, which is the value of a configuration key. If there is none, the
// error gives the key, the name and the names that the table does have.
func Lookup[T any](table map[string]T, key, name string) (T, error) {
	entry, found := table[name]
	if !found {
		built := strings.Join(slices.Sorted(maps.Keys(table)), ", ")
		return entry, fmt.Errorf("%s is %.200q, which the replay does not implement: choose one of %s",
			key, name, built)
	}
	return entry, nil
}

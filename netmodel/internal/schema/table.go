package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef/support/choice"
)

// A Table holds the implementations among which one key of the configuration chooses. It is filled while its package
// is initialized and only read afterwards, so a variant's file can bring its own row.
type Table[Row any] struct {
	// Key is the configuration's key, such as "rate.control".
	Key  string
	Rows map[string]Row
}

// Add enters a variant. Call it only from an init function.
func (t *Table[Row]) Add(name string, row Row) {
	if _, taken := t.Rows[name]; taken {
		panic(fmt.Sprintf("%s=%s is defined twice", t.Key, name))
	}
	if t.Rows == nil {
		t.Rows = map[string]Row{}
	}
	t.Rows[name] = row
}

// Find returns the named variant, or an error if nobody has implemented it.
func (t *Table[Row]) Find(name string) (Row, error) { return choice.Lookup(t.Rows, t.Key, name) }

// Names returns the variants' names in alphabetical order.
func (t *Table[Row]) Names() []string { return slices.Sorted(maps.Keys(t.Rows)) }

// Package tabletest lets a test hold a table of variants to the configuration's keys.
package tabletest

import (
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/schema"
)

// MatchesKey fails t unless the table has a row for each name that its key takes, and no other row.
// The word auto needs no row.
func MatchesKey[Row any](t *testing.T, table schema.Table[Row]) {
	t.Helper()
	keys := config.Keys()
	i := slices.IndexFunc(keys, func(k config.Key) bool { return k.Name == table.Key })
	if i < 0 {
		t.Fatalf("the configuration has no key %s", table.Key)
	}
	for _, name := range keys[i].Words {
		if _, err := table.Find(name); err != nil && name != "auto" {
			t.Error(err)
		}
	}
	for _, name := range table.Names() {
		if !slices.Contains(keys[i].Words, name) {
			t.Errorf("%s=%s has a row, but the key does not take it: add the name in netmodel/config", table.Key, name)
		}
	}
}

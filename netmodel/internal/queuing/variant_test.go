package queuing

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/shape"
	"github.com/vefkit/vefkit/netmodel/internal/tabletest"
)

func TestTablesMatchTheirKeys(t *testing.T) {
	tabletest.MatchesKey(t, Variants)
}

func TestSchemesNameKindsThatExist(t *testing.T) {
	for name, v := range Variants.Rows {
		if _, err := shape.Kinds.Find(v.onlyFor); v.onlyFor != "" && err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

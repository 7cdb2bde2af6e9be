package shape

import (
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/tabletest"
)

func TestTablesMatchTheirKeys(t *testing.T) {
	tabletest.MatchesKey(t, Kinds)
	tabletest.MatchesKey(t, JoinsAdapters)
}

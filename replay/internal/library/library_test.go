package library

import (
	"maps"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
)

func TestKeysNameExactlyWhatIsBuilt(t *testing.T) {
	offered := map[string][]string{}
	for _, key := range config.Keys() {
		offered[key.Name] = slices.Sorted(slices.Values(key.Words))
	}
	for key, built := range map[string][]string{
		"job.0.library":  append(slices.Collect(maps.Keys(implementations)), "auto"),
		"host.mpi":       slices.Collect(maps.Keys(mpiImplementations())),
		"host.messaging": slices.Collect(maps.Keys(messagingLayers)),
	} {
		slices.Sort(built)
		if !slices.Equal(built, offered[key]) {
			t.Errorf("%s takes %v, but %v are built", key, offered[key], built)
		}
	}
}

package config

import (
	"slices"
	"testing"
)

func TestHostCostsNamesExactlyWhatIsBuilt(t *testing.T) {
	keys := Keys()
	offered := keys[slices.IndexFunc(keys, func(k Key) bool { return k.Name == chargesLibraries.Key })].Words
	if built := chargesLibraries.Names(); !slices.Equal(built, slices.Sorted(slices.Values(offered))) {
		t.Errorf("host.costs takes %v, but %v are built", offered, built)
	}
}

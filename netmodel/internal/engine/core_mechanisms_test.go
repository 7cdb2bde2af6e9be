package engine

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/vefkit/vefkit/netmodel/config"
)

func TestTablesHaveTheValuesOfTheirKeys(t *testing.T) {
	built := map[string][]string{
		architectures.Key: architectures.Names(), forwardings.Key: forwardings.Names(), flowControls.Key: flowControls.Names(),
		routingPolicies.Key: routingPolicies.Names(), dropPolicies.Key: dropPolicies.Names(),
		isolationSchemes.Key: isolationSchemes.Names(), isolationPriorities.Key: isolationPriorities.Names(),
		ibccModes.Key: ibccModes.Names(), recoveryModes.Key: recoveryModes.Names(), flowScopes.Key: flowScopes.Names(),
	}
	withoutAuto := func(names []string) []string {
		return slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool { return name == "auto" })
	}
	for _, key := range config.Keys() {
		if names, found := built[key.Name]; found && !slices.Equal(withoutAuto(names), withoutAuto(key.Words)) {
			t.Errorf("%s takes %v, but the engine has %v", key.Name, key.Words, names)
		}
		delete(built, key.Name)
	}
	if len(built) > 0 {
		t.Errorf("these tables have no key: %v", built)
	}
}

func TestHotStructsFillWholeCacheLines(t *testing.T) {
	for name, size := range map[string]uintptr{
		"packet": unsafe.Sizeof(packet{}), "transportHeader": unsafe.Sizeof(transportHeader{}), "node": unsafe.Sizeof(node{}),
	} {
		if size%64 != 0 {
			t.Errorf("a %s takes %d bytes", name, size)
		}
	}
}

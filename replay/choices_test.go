package replay

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/vef"
)

// Packages library and collective hold their own tables to the keys in the same way.
func TestKeysNameExactlyWhatIsBuilt(t *testing.T) {
	offered := map[string][]string{}
	for _, key := range config.Keys() {
		offered[key.Name] = slices.Sorted(slices.Values(key.Words))
	}
	for key, built := range map[string][]string{
		"job.0.placement": slices.Sorted(maps.Keys(placements)),
		"job.0.role":      slices.Sorted(maps.Keys(roles)),
	} {
		if !slices.Equal(built, offered[key]) {
			t.Errorf("%s takes %v, but %v are built", key, offered[key], built)
		}
	}
}

// The configuration's own check would refuse these names, so the test goes past it, as a name would that was added
// only to the configuration. The job is idle and its trace is one bare flow, so it would use none of them.
func TestANameThatIsNotBuiltIsAnError(t *testing.T) {
	const oneFlow = "VEF3 2 1 1 0 0 0 1000\nC0 0 1\n0 0 1 8 0 0 -1\n"
	trace, err := vef.Load(t.Context(), strings.NewReader(oneFlow), "t.vef")
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Close()
	for key, field := range map[string]func(*config.Config) *string{
		"job.1.placement": func(c *config.Config) *string { return &c.Jobs[1].Placement },
		"job.1.role":      func(c *config.Config) *string { return &c.Jobs[1].Role },
		"job.1.library":   func(c *config.Config) *string { return &c.Jobs[1].Library },
		"host.mpi":        func(c *config.Config) *string { return &c.Host.MPI },
		"host.messaging":  func(c *config.Config) *string { return &c.Host.Messaging },
		"host.costs":      func(c *config.Config) *string { return &c.Host.Costs },
	} {
		c, err := config.Preset(config.DefaultPreset)
		if err != nil {
			t.Fatal(err)
		}
		c.Jobs = []config.Job{{}, {Role: config.Idle}}
		*field(&c) = "unbuilt"
		_, err = placementRequests(c.Jobs, []*vef.Trace{trace, trace})
		if err == nil {
			_, err = newJob(&Replay{config: c}, 1, trace)
		}
		if err == nil || !strings.Contains(err.Error(), key+"=unbuilt is not implemented") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

package resolve

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/tabletest"
)

func TestRoutingTablesMatchTheirKeys(t *testing.T) {
	tabletest.MatchesKey(t, algorithms)
	tabletest.MatchesKey(t, detours)
	tabletest.MatchesKey(t, isolationSchemes)
}

func TestANameWithoutARowIsRefused(t *testing.T) {
	for key, assign := range map[string]func(*config.Config){
		"topology.kind":     func(c *config.Config) { c.Topology.Kind = "unbuilt" },
		"queues.scheme":     func(c *config.Config) { c.Queues.Scheme = "unbuilt" },
		"routing.algorithm": func(c *config.Config) { c.Routing.Algorithm = "unbuilt" },
		"routing.detour":    func(c *config.Config) { c.Routing.Detour = "unbuilt" },
	} {
		c := mustResolve(t, "", 2)
		assign(&c.Config)
		if err := c.findFabricVariants(); err == nil || !strings.Contains(err.Error(), key+"=unbuilt") {
			t.Errorf("%s=unbuilt: got %v", key, err)
		}
	}
}

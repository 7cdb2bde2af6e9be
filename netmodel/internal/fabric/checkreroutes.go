package fabric

import (
	"context"

	"github.com/vefkit/vefkit/netmodel/internal/model"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// RerouteFindings are what [Fabric.CheckReroutes] found in one of the routings that follow link events.
type RerouteFindings struct {
	// From is when the routing first takes over, and LinksDown how many links it avoids because of events.
	From      unit.Time `json:"from_ps"`
	LinksDown int       `json:"links_down"`
	// The rest are as in [Findings].
	Complete    bool            `json:"complete"`
	Unreachable float64         `json:"unreachable_routes"`
	Cycle       []model.Channel `json:"cycle"`
}

// quickReroutes is how many routings [Fabric.CheckReroutes] checks unless it is asked for all.
const quickReroutes = 8

// CheckReroutes is [Fabric.Check] for each routing that link events bring, in the order of time. It also returns how
// many it has left out. It looks at each by itself, and not at packets of two routings that meet.
func (f *Fabric) CheckReroutes(ctx context.Context, all bool) (found []RerouteFindings, leftOut int, _ error) {
	reroutes, isChecked := &f.parts.Config.Reroutes, map[int]bool{0: true}
	for _, change := range reroutes.Changes {
		if isChecked[change.Routing] || len(found) == quickReroutes && !all {
			continue
		}
		isChecked[change.Routing] = true
		rerouted := &Fabric{f.parts}
		rerouted.parts.Config = new(*f.parts.Config)
		rerouted.parts.Config.Routes = reroutes.Routings[change.Routing]
		findings, err := rerouted.Check(ctx, all)
		if err != nil {
			return nil, 0, err
		}
		found = append(found, RerouteFindings{
			From: change.At, LinksDown: rerouted.Topology().FailedLinks() - f.Topology().FailedLinks(),
			Complete: findings.Complete, Unreachable: findings.Unreachable.Routes, Cycle: findings.Cycle,
		})
	}
	return found, max(len(reroutes.Routings)-len(isChecked), 0), nil
}

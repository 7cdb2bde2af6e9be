package cut

import (
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/support/idset"
)

// contents says what lies on which side of the edges, by id.
type contents struct {
	messages idset.Set // those sent inside, markers and hand-offs included
	// awaitedInside and awaitedOutside hold the messages whose arrival or completion some step waits for there.
	awaitedInside, awaitedOutside idset.Set
	entered                       [after + 1]idset.Set // by side: the collectives that some member enters there
}

// survey fills in the part's contents.
func (p *part) survey() error {
	noteWait := func(id int64, s side) {
		if s == inside {
			p.awaitedInside.Add(id)
		} else {
			p.awaitedOutside.Add(id)
		}
	}
	return p.eachStep(func(strand int, index int64, step *vef.Step) {
		if step.Dep == vef.AfterReceive {
			noteWait(step.DepID, p.sideOf(strand, index, func(at *point) bool { return at.afterDependency }))
		}
		for i, e := range step.Events {
			if e.Kind != vef.Post {
				noteWait(e.ID, p.sideOf(strand, index, func(at *point) bool { return i < at.events }))
			}
		}
		if s := p.sideOfRecord(strand, index); step.Collective {
			p.entered[s].Add(step.ID)
		} else if s == inside {
			p.messages.Add(step.ID)
		}
	})
}

// keeps reports whether a step's message or collective belongs to the part.
func (c *contents) keeps(step *vef.Step) bool {
	if step.Collective {
		return c.entered[inside].Has(step.ID) && !c.entered[before].Has(step.ID)
	}
	return c.messages.Has(step.ID)
}

package cut

import (
	"errors"
	"maps"
	"slices"

	"github.com/vefkit/vefkit/vef"
)

// copyAnnotations gives the output what the trace says beside its records. Agents, regions and labels keep their
// numbers, whether or not the part uses them. The recorded times are left out, since they are those of the whole run.
func (p *part) copyAnnotations(out *vef.Writer) error {
	t := p.trace
	out.SetLibrary(t.Library())
	if t.Library() == "" && t.Annotated() && t.Ranks() == t.Header().Tasks {
		out.SetLibrary(vef.BareFlows) // as the whole replays, even if the part needs no other annotation
	}
	err := errors.Join(out.SetEndpoints(t.Endpoints()), out.SetRecording(vef.Recording{Nodes: t.Recording().Nodes}))
	for agent := t.Ranks(); agent < t.Header().Tasks && err == nil; agent++ {
		_, err = out.AddAgent(t.Owner(agent))
	}
	for _, region := range t.Regions() {
		if err == nil {
			_, err = out.AddRegion(region.Name, region.Parent)
		}
	}
	for labels := range t.LabelRanges() {
		if err == nil {
			err = out.AddLabels(labels)
		}
	}
	window := vef.Window{
		StartPS: max(t.Window().StartPS-p.start.clockPS, 0),
		EndPS:   min(t.Window().EndPS, p.end.clockPS) - p.start.clockPS,
	}
	if err == nil && window.StartPS < window.EndPS {
		err = out.SetWindow(window)
	}
	return errors.Join(err, out.SetStarts(vef.Starts{
		FirstPS: max(t.Starts().FirstPS-p.start.clockPS, 0),
		LastPS:  max(t.Starts().LastPS-p.start.clockPS, 0),
	}))
}

// keepWaiting makes rank 0 wait for a marker of its own, if the whole is plain VEF3 that waits and the part does not.
// Such a trace names no library, and a replay takes it for bare flows unless something in it waits.
func (c *copier) keepWaiting() {
	if c.hasWaits || !c.trace.HasWaits() || c.trace.Annotated() {
		return
	}
	awaited, waiting := c.newMarker(0), c.newMarker(0)
	waiting.Dep, waiting.DepID = vef.AfterReceive, awaited.ID
	c.put(0, c.afterWritten(0, awaited))
	c.put(0, waiting)
}

// labelNewMarkers gives a class to the markers that the source lacks, if all its own records have one. Otherwise a
// replay would take them for traffic of the job's class, and set a lane aside for it.
func (c *copier) labelNewMarkers() error {
	classes, complete := c.trace.Classes()
	first := c.trace.UnusedID()
	for labels := range c.trace.LabelRanges() {
		if !labels.Collective {
			first = max(first, labels.Last+1)
		}
	}
	if !complete || len(classes) == 0 || first >= c.nextID {
		return nil
	}
	label := vef.Label{Class: classes[0], Adapter: -1, Group: -1}
	return c.out.AddLabels(vef.LabelRange{First: first, Last: c.nextID - 1, Label: label})
}

// An alltoallv gathers the blocks of its members, since the Writer takes them together and in order.
type alltoallv struct {
	sends   [][]vef.Block // by rank in the communicator
	entered int
}

// convertCollective gives a collective's line the output's communicator, and writes its blocks if it has any.
func (c *copier) convertCollective(line *vef.Record, step *vef.Step) {
	call := &step.Call
	line.Comm = c.communicator(step.Comm)
	switch step.Op {
	case vef.ReduceScatter:
		line.Op = vef.Alltoall
		if call.Rank == 0 && call.Shares != nil {
			c.fail(c.out.AddBlocks(step.Op, step.ID, call.Shares))
		} else if call.Rank == 0 {
			c.fail(c.out.AddBlocks(step.Op, step.ID, slices.Repeat([]int64{call.Bytes}, len(call.Tasks))))
		}
	case vef.Alltoallv:
		line.Op = vef.Alltoall
		c.addRow(step)
	}
}

// copyCommunicators defines all the source's communicators, so that those which are numbered without gaps keep their
// numbers. The Writer's own 0 is that of all ranks in order, so a C0 with other tasks is defined last, if it is used.
func (c *copier) copyCommunicators() {
	all, ranks := c.trace.Header().Communicators, c.trace.Ranks()
	for _, comm := range slices.Sorted(maps.Keys(all)) {
		if comm > 0 {
			c.communicator(comm)
		}
	}
	if world := all[0]; len(world) == ranks && slices.IsSorted(world) && world[ranks-1] == ranks-1 {
		c.communicators[0] = 0
	}
}

// communicator returns the output's number for one of the source's, which it defines at the first call.
func (c *copier) communicator(comm int) int {
	number, known := c.communicators[comm]
	if !known {
		var err error
		number, err = c.out.AddCommunicator(c.trace.Header().Communicators[comm])
		c.communicators[comm] = number
		c.fail(err)
	}
	return number
}

// addRow takes a member's blocks of an alltoallv, and writes them all after the last member's.
func (c *copier) addRow(step *vef.Step) {
	a, members := c.alltoallvs[step.ID], len(step.Call.Tasks)
	if a == nil {
		a = &alltoallv{sends: make([][]vef.Block, members)}
		c.alltoallvs[step.ID] = a
	}
	a.sends[step.Call.Rank] = step.Call.Sends
	a.entered++
	if a.entered < members {
		return
	}
	delete(c.alltoallvs, step.ID)
	row := make([]int64, members)
	for _, blocks := range a.sends {
		clear(row)
		for _, b := range blocks {
			row[b.Peer] = b.Bytes
		}
		c.fail(c.out.AddBlocks(vef.Alltoallv, step.ID, row))
	}
}

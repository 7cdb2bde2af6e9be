package search

// A Profile describes a job of some size. Its times are picoseconds at speed 1.
type Profile struct {
	Tasks  []Task
	Path   float64 // what the job takes on a network without delay
	Rounds float64 // the messages in its longest chain
	// CopyRate is that of a task within its host, in bytes per picosecond.
	CopyRate float64
	// CostBetween is what the hosts' costs add to its mean message between two hosts, and CostWithin what they
	// add to the copying of one within a host. Both are 0 for a job that pays none.
	CostBetween, CostWithin float64
}

// A Task is what one computes and exchanges.
type Task struct {
	Compute        float64
	sent, received float64 // bytes
	flows          []flow  // to its first few partners
	// What the flows leave out is taken to be spread over all tasks alike.
	scatteredOut, scatteredIn, scatteredMessages float64
}

type flow struct {
	to              int
	bytes, messages float64
}

// maxFlows keeps a profile small, and holds the neighbours of any stencil.
const maxFlows = 32

// AddMessage counts one between two tasks.
func (p *Profile) AddMessage(from, to int, bytes float64) {
	src, dst := &p.Tasks[from], &p.Tasks[to]
	src.sent, dst.received = src.sent+bytes, dst.received+bytes
	for i := range src.flows {
		if f := &src.flows[i]; f.to == to {
			f.bytes, f.messages = f.bytes+bytes, f.messages+1
			return
		}
	}
	if len(src.flows) < maxFlows {
		src.flows = append(src.flows, flow{to, bytes, 1})
		return
	}
	src.scatteredOut, dst.scatteredIn, src.scatteredMessages = src.scatteredOut+bytes, dst.scatteredIn+bytes, src.scatteredMessages+1
}

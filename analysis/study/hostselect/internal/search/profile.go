package search

// A Profile describes a job of some size. Its times are picoseconds at speed 1.
type Profile struct {
	Tasks  []Task
	Path   float64 // the critical path: the job's time on a network without delay
	Rounds float64 // the number of messages in its longest chain
	// CopyRate is the rate of a message between tasks on one host, in bytes per picosecond.
	CopyRate float64
	// CostBetween is the host software cost of a message of mean size between two hosts, and CostWithin that of a
	// message within a host, apart from its copying. Both are 0 for a job that pays no costs.
	CostBetween, CostWithin float64
}

// A Task is the computation and the traffic of one task of the job.
type Task struct {
	Compute        float64
	sent, received float64 // bytes
	flows          []flow  // to its first few partners
	// Traffic beyond the first maxFlows partners is summed here, and taken to be spread evenly over all tasks.
	scatteredOut, scatteredIn, scatteredMessages float64
}

// A flow is all the traffic from one task to another.
type flow struct {
	to              int
	bytes, messages float64
}

// maxFlows keeps a profile small, and holds the neighbours of any stencil.
const maxFlows = 32

// AddMessage counts a message from one task to another.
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
	src.scatteredOut += bytes
	dst.scatteredIn += bytes
	src.scatteredMessages++
}

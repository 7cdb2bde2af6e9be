package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A tracePace is what must be known of a trace to repeat it.
type tracePace struct {
	// period is the time from one pass to the next that keeps the trace's load, and lead is the silence before that
	// load, which only the first pass has. Both are 0 for a closed loop or a program, whose tasks set their own pace.
	period, lead unit.Time
	senders      []int // the tasks that send something
	// collectiveIDs and groups are how many numbers the trace's collectives, and its labels' groups, take.
	collectiveIDs, groups int64
}

// measurePace reads a trace through. Without a window of its own, a trace in which nothing waits has the period from
// its first message to one mean gap after its last: bursts at 5, 15 and 25 ms go on at 35.
func measurePace(trace *vef.Trace) (pace tracePace, _ error) {
	// Past this many instants of issue the gap is under 0.03% of the period, and equal ones are no longer told apart.
	const mostInstants = 1 << 12
	var step vef.Step
	first, last, instants, further := unit.MaxTime, unit.Time(0), map[unit.Time]bool{}, 0
	for task := range trace.Header().Tasks {
		program, now, sends := trace.Program(task), unit.Time(0), false
		for err := program.Next(&step); !isEnd(err); err = program.Next(&step) {
			if err != nil {
				return pace, err
			}
			pace.groups = max(pace.groups, trace.Label(step.Collective, step.ID).Group+1)
			if step.Dep == vef.AtTime {
				now = max(now, unit.Time(step.TimePS))
			} else {
				now = now.Plus(unit.Time(step.TimePS))
			}
			if step.Collective {
				pace.collectiveIDs = max(pace.collectiveIDs, step.ID+1)
			} else if step.Bytes == 0 && trace.Owner(step.Dst) == trace.Owner(task) { // a marker or a hand-off
				continue
			}
			first, last, sends = min(first, now), max(last, now), true
			if len(instants) < mostInstants {
				instants[now] = true
			} else if !instants[now] {
				further++
			}
		}
		if sends {
			pace.senders = append(pace.senders, task)
		}
	}
	if window := trace.Window(); window.EndPS > 0 {
		pace.lead = min(unit.Time(window.StartPS), first)
		pace.period = unit.Time(window.EndPS) - pace.lead
	} else if !trace.HasWaits() {
		gaps := max(len(instants)+further-1, 1)
		pace.lead, pace.period = first, (last - first).Plus((last-first)/unit.Time(gaps))
	}
	return pace, nil
}

// isBurst reports whether a list of flows hands its senders far more than their links can carry in its period, as when
// all start together. Such a trace has no load to keep, so each pass waits until the last has arrived.
func (j *job) isBurst(pace tracePace) bool {
	const overload = 2 // a load of 1 may be exceeded by chance, but not by this factor
	if j.trace.HasWaits() || j.trace.Window().EndPS > 0 {
		return false
	}
	g, seen, capacity := j.replay.network.Topology(), map[int]bool{}, 0.0 // bits a second
	for _, task := range pace.senders {
		host := j.hostOf[task]
		for port := 0; !seen[host] && port < g.Ports(host); port++ {
			capacity += float64(g.Link(host, port).Rate)
		}
		seen[host] = true
	}
	return 8*float64(j.trace.Bytes()) >= overload*capacity*float64(pace.period)/float64(unit.Second)
}

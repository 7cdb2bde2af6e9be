package replay

import (
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef"
)

// A tracePace is what must be known of a trace to repeat it.
type tracePace struct {
	// period is the time from one pass to the next that keeps the load of a trace in which nothing waits. It is 0 for
	// any other trace, whose tasks set their own pace.
	period  unit.Time
	senders []int // the tasks that send something
	// collectiveIDs and groups are how many numbers the trace's collectives, and its labels' groups, take.
	collectiveIDs, groups int64
}

// measurePace reads a trace through. The period is the time of the last record, plus the mean gap between the instants
// at which messages are issued: three bursts at 0, 10 and 20 ms repeat after 30. If a marker comes last, the period
// ends with it.
func measurePace(trace *vef.Trace) (pace tracePace, _ error) {
	// Past this many instants the gap is under 0.03% of the period, and they are only counted.
	const mostInstants = 1 << 12
	var (
		step              vef.Step
		first, last, end  unit.Time = unit.MaxTime, 0, 0 // of the messages, and end of the markers
		instants, further           = map[unit.Time]bool{}, 0
	)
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
			} else if step.Bytes == 0 && trace.Owner(step.Dst) == trace.Owner(task) {
				end = max(end, now)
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
	switch {
	case trace.HasWaits():
	case end > last:
		pace.period = end
	case len(instants) > 1:
		pace.period = last.Plus((last - first) / unit.Time(len(instants)+further-1))
	default:
		pace.period = last
	}
	return pace, nil
}

// isBurst reports whether a repeating job hands its senders far more than their links can carry in its period, as when
// all its flows start together. Such a trace has no load to keep, so each pass waits until the last has arrived.
func (j *job) isBurst(pace tracePace) bool {
	const overload = 2 // a generated load of 1 may be exceeded by chance, but not by this factor
	if j.trace.HasWaits() {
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

package config

import (
	"fmt"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// A LinkEvent changes both directions of a link during a run. What it leaves at the zero value stays as it is.
type LinkEvent struct {
	At    unit.Time // [AutoTime] if link.event.N.at has not been given, which is refused
	Link  string    // named as in topology.failed_links
	State string    // "down" or "up"
	Rate  unit.Rate // at most the rate that the link has at the start, or [FullRate]
	// ErrorRate is the share of packets that the link loses from now on, or [Off] for none.
	ErrorRate float64
}

// FullRate is the value of link.event.N.rate that gives a link the rate back which it had at the start.
const FullRate unit.Rate = -1

const (
	maxLinkEvents   = 1 << 12
	linkEventPrefix = "link.event."
)

func (e *LinkEvent) settings(index int) []setting {
	prefix := fmt.Sprintf("%s%d.", linkEventPrefix, index)
	// The field's zero value means no change, so a written 0 must be kept as Off.
	errorRate := factor(prefix+"error_rate", &e.ErrorRate, 0, 1).or("unchanged", 0).or("none", Off)
	parseShare, checkShare := errorRate.parse, errorRate.valid
	errorRate.parse = func(text string) (float64, error) {
		share, err := parseShare(text)
		if err == nil {
			err = checkShare(share)
		}
		if share == 0 {
			share = Off
		}
		return share, err
	}
	errorRate.valid = func(share float64) error {
		if share == Off {
			return nil
		}
		return checkShare(share)
	}
	return []setting{
		duration(prefix+"at", &e.At, 0, unit.MaxTime/2).or("none", AutoTime),
		text(prefix+"link", &e.Link),
		choice(prefix+"state", &e.State, "down", "up").or("unchanged", ""),
		rate(prefix+"rate", &e.Rate).or("unchanged", 0).or("full", FullRate),
		errorRate,
	}
}

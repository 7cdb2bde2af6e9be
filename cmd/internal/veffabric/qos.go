package veffabric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
)

func (l *lines) addQoS(q *netmodel.QoS) {
	l.add("scheduler", "%s", q.Scheduler)
	for _, c := range q.Classes {
		facts := []string{fmt.Sprint("VL ", c.VL), fmt.Sprint("packets of ", c.MTU)}
		if c.VL < 0 {
			facts[0] = "its VL by topology.sl2vl"
		}
		if c.Share > 0 {
			facts = append(facts, fmt.Sprintf("share %.4g%%", 100*c.Share))
		}
		if c.Distance > 0 {
			facts = append(facts, fmt.Sprintf("feasible from %.4g%% to %.4g%% at distance %d",
				100*c.LeastShare, 100*c.MostShare, c.Distance))
		}
		if c.Entries > 1 {
			facts = append(facts, fmt.Sprintf("weight %d in %d entries", c.Weight, c.Entries))
		} else if c.Entries == 1 {
			facts = append(facts, fmt.Sprint("weight ", c.Weight))
		}
		l.add(fmt.Sprint("class ", c.Class), "%s", strings.Join(facts, ", "))
	}
	l.addTable("high table", q.HighTable)
	if q.Scheduler == "vlarb" {
		l.addTable("low table", q.Table)
	} else {
		l.addTable("table", q.Table)
	}
}

func (l *lines) addTable(label string, table []config.VLWeight) {
	if len(table) > 0 {
		l.add(label, "as VL:weight")
	}
	for row := range slices.Chunk(table, 16) {
		var text strings.Builder
		for _, e := range row {
			if e.VL < 0 {
				fmt.Fprintf(&text, "%-5s ", "-")
			} else {
				fmt.Fprintf(&text, "%-5v ", e)
			}
		}
		l.add("", "%s", strings.TrimSpace(text.String()))
	}
}

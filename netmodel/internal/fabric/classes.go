package fabric

import (
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// QoS describes how a fabric divides each link among its traffic classes.
type QoS struct {
	Scheduler string  `json:"scheduler"`
	Classes   []Class `json:"classes"`
	// Table is the ring of dtable, in which VL -1 is an empty entry; the weights of sbt; or the low-priority table of
	// vlarb. HighTable is vlarb's high-priority table.
	Table     []config.VLWeight `json:"table,omitempty"`
	HighTable []config.VLWeight `json:"high_table,omitempty"`
}

// A Class is one traffic class. Classes that share a virtual lane (VL) have the same values, except for Class and MTU.
type Class struct {
	Class int `json:"class"`
	// VL is its virtual lane, or -1 if the fabric's own SL-to-VL tables give that.
	VL  int       `json:"vl"`
	MTU unit.Size `json:"mtu_bytes"`
	// Share is the fraction of a link that the VL is to get, if the table was built from qos.shares.
	Share float64 `json:"share,omitempty"`
	// Entries counts the VL's entries in the tables, and Weight is the sum of their weights.
	Entries int `json:"entries,omitempty"`
	Weight  int `json:"weight,omitempty"`
	// Under dtable, Distance is the spacing of the VL's entries, and LeastShare and MostShare bound the share that this
	// spacing allows.
	Distance   int     `json:"distance,omitempty"`
	LeastShare float64 `json:"least_share,omitempty"`
	MostShare  float64 `json:"most_share,omitempty"`
}

// describeQoS returns nil if the fabric has one class in one VL.
func (f *Fabric) describeQoS() *QoS {
	c := f.parts.Config
	if len(c.QoS.Classes) == 1 && c.ScheduledVLs() == 1 {
		return nil
	}
	q := &QoS{Scheduler: c.QoS.Scheduler, Table: f.parts.QoS.Table, HighTable: f.parts.QoS.High}
	for _, number := range c.QoS.Classes {
		class := Class{Class: number, VL: -1, MTU: c.MTUOf(number)}
		if c.LaneTables == nil {
			l := &f.parts.QoS.Lanes[c.VLOf(number)]
			class.VL, class.LeastShare, class.MostShare = c.VLOf(number), l.MinShare, l.MaxShare
			if l.MaxShare > 0 {
				class.Distance = l.Distance
			}
			if c.KeepsShares() && len(q.HighTable) == 0 {
				class.Share = l.Share
			}
			for _, table := range [][]config.VLWeight{q.Table, q.HighTable} {
				for _, e := range table {
					if e.VL == class.VL {
						class.Entries, class.Weight = class.Entries+1, class.Weight+e.Weight
					}
				}
			}
		}
		q.Classes = append(q.Classes, class)
	}
	return q
}

package config

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/schema"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// QoS says which virtual lane (VL) a traffic class takes, and how a link is divided among the VLs.
type QoS struct {
	Scheduler string
	// Classes are the traffic classes that the fabric is built for. Building it adds the jobs' classes, and all that
	// the lists below cover.
	Classes []int
	// Shares, Distances and MTUs are indexed by class. A share is a fraction of a link, and a distance is the spacing
	// of a class's entries under dtable. A missing or zero distance is auto, and a missing MTU is packet.mtu.
	Shares    []float64
	Distances []int
	MTUs      []unit.Size
	// SL2SC maps a class, as a service level, to a service channel, and SC2VL maps that channel to a VL. The last item
	// of each list also holds for all higher indexes.
	SL2SC, SC2VL []int
}

// DTable holds the dimensions of the table of qos.scheduler=dtable.
type DTable struct {
	Entries int
	// W is the largest weight of an entry, and K the mean weight. Both are in multiples of the largest packet.
	W, K float64
}

// VLArb holds InfiniBand's high-priority and low-priority arbitration tables, for qos.scheduler=vlarb.
type VLArb struct {
	High, Low []VLWeight // an empty Low is built from the shares
	HighLimit int        // what High may send before Low gets a turn, in units of 4 KiB; 255 for no limit
}

// A VLWeight is an entry of an arbitration table. Its weight is in units of 64 bytes.
type VLWeight struct {
	VL     int `json:"vl"`
	Weight int `json:"weight"`
}

// String prints w as a key takes it, as in 1:64.
func (w VLWeight) String() string { return fmt.Sprintf("%d:%d", w.VL, w.Weight) }

// classList is a setting of distinct traffic classes, such as 0-2,5.
func classList(name string, field *[]int) list[int] {
	classes := numberList(name, field).emptyAs("auto")
	classes.valid = func(numbers []int) error {
		if len(numbers) > 0 && slices.Max(numbers) >= schema.Classes {
			return fmt.Errorf("must hold classes from 0 to %d", schema.Classes-1)
		}
		return distinct(numbers)
	}
	return classes
}

func (c *Config) qosSettings() []setting {
	q := &c.QoS
	return []setting{
		choice("qos.scheduler", &q.Scheduler, "round-robin", "strict", "vlarb", "sbt", "dtable"),
		classList("qos.classes", &q.Classes),
		numbers("qos.shares", &q.Shares, factor("", nil, 1e-6, 1)),
		numbers("qos.distances", &q.Distances, integer[int]("", nil, 0, 1<<12)),
		several("qos.mtus", &q.MTUs, size("", nil, 1, maxMTU)),
		numbers("qos.sl2sc", &q.SL2SC, integer[int]("", nil, 0, schema.MaxVLs-1)),
		numbers("qos.sc2vl", &q.SC2VL, integer[int]("", nil, 0, schema.MaxVLs-1)),

		integer("dtable.entries", &c.DTable.Entries, 2, 1<<12),
		factor("dtable.w", &c.DTable.W, 1, 1<<12),
		factor("dtable.k", &c.DTable.K, 1e-3, 1<<12),

		several("vlarb.high", &c.VLArb.High, vlWeight()),
		several("vlarb.low", &c.VLArb.Low, vlWeight()),
		integer("vlarb.high_limit", &c.VLArb.HighLimit, 0, 255),
	}
}

// vlWeight is an item of an arbitration table, written VL:WEIGHT.
func vlWeight() scalar[VLWeight] {
	fault := func() error {
		return fmt.Errorf("must be a lane from 0 to %d and a weight from 0 to 255, as in 1:64", schema.MaxVLs-1)
	}
	return scalar[VLWeight]{
		parse: func(text string) (VLWeight, error) {
			lane, weight, _ := strings.Cut(text, ":")
			vl, errVL := strconv.Atoi(strings.TrimSpace(lane))
			w, errWeight := strconv.Atoi(strings.TrimSpace(weight))
			if errors.Join(errVL, errWeight) != nil {
				return VLWeight{}, fault()
			}
			return VLWeight{vl, w}, nil
		},
		valid: func(w VLWeight) error {
			if w.VL < 0 || w.VL >= schema.MaxVLs || w.Weight < 0 || w.Weight > 255 {
				return fault()
			}
			return nil
		},
	}
}

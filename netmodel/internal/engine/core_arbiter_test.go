package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// The five classes: voice, video, controlled load, best effort and background.
const (
	fiveShares  = "qos.shares=0.1,0.3,0.5,0.05,0.05 packet.mtu=1024 packet.header=0 "
	fiveClasses = fiveShares + "qos.mtus=128,256,512,1024,1024 "
	fiveDTable  = fiveClasses + "qos.scheduler=dtable qos.distances=2,4,8,16,16 "
)

var (
	fiveSizes    = []unit.Size{128, 256, 512, 1024, 1024}
	fivePercents = []float64{10, 30, 50, 5, 5}
)

// classPercents returns each class's part of the payload that reaches a host (or with -1, any) from one time to another.
func classPercents(t *testing.T, settings string, from, to unit.Time, dst int, sends []send) (percents []float64, bytes float64) {
	for sign, until := range map[float64]unit.Time{-1: from, 1: to} {
		for _, m := range simulate(t, fmt.Sprintf("%s replay.until=%v", settings, until), sends...).Messages {
			percents = append(percents, make([]float64, max(int(m.Class)+1-len(percents), 0))...)
			if dst < 0 || m.DstHost == dst {
				percents[m.Class], bytes = percents[m.Class]+sign*float64(m.Delivered), bytes+sign*float64(m.Delivered)
			}
		}
	}
	for i := range percents {
		percents[i] *= 100 / bytes
	}
	return percents, bytes
}

func percentsOf(weights ...float64) (percents []float64) {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	for _, w := range weights {
		percents = append(percents, 100*w/sum)
	}
	return percents
}

// nearEach compares the classes' percentages, within a tolerance in points.
func nearEach(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %.1f, want %v", what, got, want)
	}
	for class := range want {
		near(t, fmt.Sprint(what, ": the percentage of class ", class), got[class], want[class], tolerance)
	}
}

func TestSharesOfASaturatedLink(t *testing.T) {
	const us = unit.Microsecond
	var atHost, atSwitch []send
	for class := range 5 {
		atHost = append(atHost, send{src: 1, bytes: 1e9, class: class})
		for _, src := range [][]int{{1}, {4}, {5}, {1, 2, 3, 6}, {4, 5, 6, 7}}[class] { // the small shares have the most inputs
			atSwitch = append(atSwitch, send{src: src, bytes: 1e9, class: class})
		}
	}
	for scheduler, want := range map[string][]float64{
		fiveDTable:                                fivePercents,
		fiveClasses + "qos.scheduler=vlarb":       fivePercents,
		fiveClasses + "qos.scheduler=round-robin": percentsOf(1, 2, 4, 8, 8),              // as the sizes
		fiveClasses + "qos.scheduler=sbt":         percentsOf(1*10, 2*30, 4*50, 8*5, 8*5), // as the sizes times the weights
		fiveShares + "qos.scheduler=sbt":          fivePercents,
		fiveClasses + "qos.scheduler=strict":      {100, 0, 0, 0, 0},
	} {
		for _, fabric := range []string{
			"infiniband", "infiniband switch.architecture=voq switch.speedup=1", "infiniband switch.architecture=output-queued", "bxi",
			"roce rate.control=none transport.recovery=none pfc.xoff=60kB" + dataCenter,
			"omni-path", "omni-path hierarchical.group_speedup=1 hierarchical.uplinks=1",
		} {
			t.Run(fabric+" "+scheduler, func(t *testing.T) {
				t.Parallel()
				for where, sends := range map[string][]send{"host": atHost, "switch": atSwitch} {
					got, bytes := classPercents(t, fabric+" topology.radix=8 "+scheduler, 200*us, 500*us, 0, sends)
					nearEach(t, "at a "+where, got, want, 0.3) // the window's edges cut a round of the table
					atLeast(t, "the payload's rate at a "+where, bytes*8/300e-6, 99.95e9)
				}
			})
		}
	}
}

func TestSharesSurviveDropping(t *testing.T) {
	sends := []send{{src: 1, bytes: 1e9}}
	for src := 2; src < 8; src++ {
		sends = append(sends, send{src: src, bytes: 1e9, class: 1})
	}
	for _, fabric := range []string{"ethernet", "ethernet rate.control=none switch.alpha=none switch.buffer=300kB"} {
		got, _ := classPercents(t, fabric+" topology.radix=8 qos.scheduler=dtable qos.shares=0.75,0.25", unit.Millisecond, 3*unit.Millisecond, 0, sends)
		nearEach(t, fabric, got, []float64{75, 25}, 0.05)
	}
}

func TestCHADS(t *testing.T) {
	const settings = "topology.kind=leaf-spine topology.leaves=2 topology.spines=1 topology.hosts_per_leaf=5 switch.buffer=256KiB " +
		"queues.scheme=dbbm queues.count=4 qos.scheduler=dtable qos.shares=0.75,0.25 "
	// Class 0 keeps one lane busy, and class 1 from one to four.
	sends := []send{{dst: 5, bytes: 1e9}}
	for busy := 1; busy <= 4; busy++ {
		sends = append(sends, send{src: busy, dst: 5 + busy, bytes: 1e9, class: 1})
		got, _ := classPercents(t, settings, 100*unit.Microsecond, unit.Millisecond, -1, sends)
		nearEach(t, fmt.Sprint(busy, " lanes busy"), got, []float64{75, 25}, 0.05)
	}
	const h, v, x = 0, 1, 5
	for y, want := range map[int]float64{6: 0.75, 9: 0.25} {
		sends = flows([2]int{h, x}, [2]int{v, y}, [2]int{7, x}, [2]int{8, x}, [2]int{9, x})
		for i := range sends {
			sends[i].class = 1
		}
		r := simulate(t, settings+"replay.warmup=200us replay.until=1ms", sends...)
		near(t, fmt.Sprint("H's share with Y=", y), r.utilization(h), 0.25, r.onePacket())
		near(t, fmt.Sprint("V's share with Y=", y), r.utilization(v), want, r.onePacket())
	}
}

var hierarchicalFabrics = []string{
	"omni-path switch.buffer=64KiB topology.radix=8 topology.levels=2 ",
	"omni-path switch.buffer=128KiB topology.kind=torus topology.dimensions=4x4 topology.hosts_per_switch=2 ",
}

// Every host keeps a flow of each class open to each of three others, so every link that is full has all classes waiting.
func TestDTableKeepsItsSharesAcrossAFabric(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var sends []send
	for src := range 32 {
		for range 3 {
			dst := (src + 1 + r.IntN(31)) % 32
			for class := range 5 {
				sends = append(sends, send{src: src, dst: dst, bytes: 1e9, class: class})
			}
		}
	}
	for _, fabric := range hierarchicalFabrics {
		t.Run(fabric, func(t *testing.T) {
			t.Parallel()
			got, bytes := classPercents(t, fabric+fiveDTable, 400*unit.Microsecond, 600*unit.Microsecond, -1, sends)
			t.Logf("%.1f of %.0f bytes", got, bytes)
			nearEach(t, "over all hosts", got, fivePercents, 0.6)
		})
	}
}

// meanWaits has each of 32 hosts send single packets to all others at random, with a share of the load in each class.
func meanWaits(t *testing.T, settings string, load float64, percents []float64, sizes []unit.Size) []float64 {
	const length = 60e6 // picoseconds
	r := rand.New(rand.NewPCG(1, 1))
	var sends []send
	for src := range 32 {
		for class, percent := range percents {
			gap := float64(sizes[class]) * 80 / (load * percent / 100)
			for at := r.ExpFloat64() * gap; at < length; at += r.ExpFloat64() * gap {
				sends = append(sends, send{at: unit.Time(at), src: src, dst: (src + 1 + r.IntN(31)) % 32, bytes: sizes[class], class: class})
			}
		}
	}
	waits, counts := make([]float64, len(sizes)), make([]float64, len(sizes))
	for _, m := range simulate(t, settings, sends...).Messages {
		waits[m.Class], counts[m.Class] = waits[m.Class]+float64(m.SourceWait+m.NetworkWait)/1000, counts[m.Class]+1
	}
	for i := range waits {
		waits[i] /= counts[i]
	}
	t.Logf("%s: %.0f ns", settings, waits)
	return waits
}

func TestLatencyFollowsTableDistance(t *testing.T) {
	for _, fabric := range hierarchicalFabrics {
		t.Run(fabric, func(t *testing.T) {
			t.Parallel()
			const load = 0.9
			// The first three are not in order: a class with a large share mostly joins its own turn, which makes up for its distance.
			if waits := meanWaits(t, fabric+fiveDTable, load, fivePercents, fiveSizes); slices.Min(waits[3:]) < 2*slices.Max(waits[:3]) {
				t.Errorf("the five classes wait %.0f ns", waits)
			}
			// Here the classes differ in nothing else.
			const alike = "packet.mtu=1024 packet.header=0 qos.mtus=512,512,512,512 qos.shares=0.25,0.25,0.25,0.25 "
			percents, sizes := []float64{25, 25, 25, 25}, []unit.Size{512, 512, 512, 512}
			if waits := meanWaits(t, fabric+alike+"qos.scheduler=dtable qos.distances=2,4,8,16", load, percents, sizes); !slices.IsSorted(waits) {
				t.Errorf("under dtable they wait %.0f ns", waits)
			}
			if waits := meanWaits(t, fabric+alike, load, percents, sizes); slices.Max(waits) > 1.1*slices.Min(waits) {
				t.Errorf("under round robin they wait %.0f ns", waits)
			}
		})
	}
}

package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/netmodel/internal/sim"
	"github.com/vefkit/vefkit/netmodel/unit"
)

// This file holds iSLIP, with equal packets that come in step, to the slotted algorithm.

const (
	withISLIP = " switch.architecture=voq switch.allocator=islip "
	// cellSwitch has a byte take a nanosecond, so that a full packet takes a microsecond. Its buffers never fill.
	cellSwitch = withISLIP + "link.rate=8Gbps packet.mtu=1000 packet.header=0 switch.buffer=50MB "
	// acrossSwitch is the time of two links and a switch.
	acrossSwitch = 300 * unit.Nanosecond
)

// pairsPerSlot backlogs all VOQs of a switch, and returns the sizes of its successive matchings.
func pairsPerSlot(t *testing.T, ports, iterations, slots int) (sizes []int) {
	n := newNetwork(t, fmt.Sprint(oneSwitch(ports), cellSwitch, "islip.iterations=", iterations))
	n.start(1)
	s, u := n.shards[0], &n.nodes[ports]
	for i := range int32(ports * ports) {
		id := s.newPacket()
		s.packets[id] = packet{out: uint16(i / u.stride), wire: 1000}
		s.push(&u.queues[i], id)
		s.request(u, i%u.stride, &s.packets[id])
	}
	for range slots {
		s.surveyBusyOutputs(u, 0)
		s.surveyIdleOutputs(u, 0)
		s.match(u, 0)
		sizes = append(sizes, len(u.allocator.islip.pairs))
	}
	return sizes
}

// rising returns 1, 2, ..., n, and then n for the rest of the slots.
func rising(n, slots int) (sizes []int) {
	for slot := range slots {
		sizes = append(sizes, min(slot+1, n))
	}
	return sizes
}

// All pointers start at 0, so all outputs grant to one input. Only the pointer of the accepted grant moves, so one
// output falls out of line in each slot. Were refused grants to move pointers too, one pair would be all for ever.
func TestISLIPMatchesOneMorePairInEachSlot(t *testing.T) {
	for _, ports := range []int{2, 5, 16, 70} {
		if got, want := pairsPerSlot(t, ports, 1, 3*ports), rising(ports, 3*ports); !slices.Equal(got, want) {
			t.Errorf("%d ports: got %v, want %v", ports, got, want)
		}
	}
	for iterations := 1; iterations <= 8; iterations++ {
		if got := pairsPerSlot(t, 8, iterations, 1)[0]; got != iterations {
			t.Errorf("%d iterations match %d pairs in the first slot, want one each", iterations, got)
		}
	}
}

// Hosts 0 to n-1 fill their VOQs to the next n, whose ports are each held by one long packet from a third n. Those come
// last in the round robin, so they leave the grant pointers before host 0.
func TestISLIPSendsOneMorePacketInEachSlot(t *testing.T) {
	const n, slots, held = 8, 24, 500 * us
	var sends []send
	for i := range n {
		for k := range n * 5 {
			sends = append(sends, send{at: 1, src: i, dst: n + k%n, bytes: 1000})
		}
	}
	for i := range n {
		sends = append(sends, send{src: 2*n + i, dst: n + i, bytes: 500_000})
	}
	got := make([]int, slots)
	for _, m := range simulate(t, oneSwitch(3*n)+cellSwitch+"islip.iterations=1 packet.mtu=500kB", sends...).Messages {
		if slot := int((m.Finish-held-acrossSwitch)/us) - 1; slot >= 0 && slot < slots {
			got[slot]++
		}
	}
	if want := rising(n, slots); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// slottedISLIP is the algorithm as published, for cells that come at whole microseconds, in order. It returns the slot
// in which each leaves.
func slottedISLIP(ports, iterations int, cells []send) []int {
	voqs, left := map[[2]int][]int{}, make([]int, len(cells))
	grantPointer, acceptPointer := make([]int, ports), make([]int, ports)
	firstFrom := func(pointer int, suits func(int) bool) int {
		for k := range ports {
			if suits((pointer + k) % ports) {
				return (pointer + k) % ports
			}
		}
		return -1
	}
	for slot, come, gone := 0, 0, 0; gone < len(cells); slot++ {
		for ; come < len(cells) && cells[come].at <= unit.Time(slot)*us; come++ {
			pair := [2]int{cells[come].src, cells[come].dst}
			voqs[pair] = append(voqs[pair], come)
		}
		inputTaken, outputTaken, granted := make([]bool, ports), make([]bool, ports), make([]int, ports)
		for iteration := range iterations {
			for out := range ports {
				granted[out] = firstFrom(grantPointer[out], func(in int) bool {
					return !inputTaken[in] && !outputTaken[out] && len(voqs[[2]int{in, out}]) > 0
				})
			}
			for in := range ports {
				out := firstFrom(acceptPointer[in], func(out int) bool { return granted[out] == in })
				if out < 0 {
					continue
				}
				pair := [2]int{in, out}
				left[voqs[pair][0]], voqs[pair] = slot, voqs[pair][1:]
				inputTaken[in], outputTaken[out] = true, true
				gone++
				if iteration == 0 {
					grantPointer[out], acceptPointer[in] = in+1, out+1
				}
			}
		}
	}
	return left
}

// bernoulli has each host send a packet to another in each slot of a microsecond, by chance.
func bernoulli(hosts, slots int, load float64) (sends []send) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range slots * hosts {
		if src := i % hosts; r.Float64() < load {
			dst := (src + 1 + r.IntN(hosts-1)) % hosts
			sends = append(sends, send{at: unit.Time(i/hosts) * us, src: src, dst: dst, bytes: 1000})
		}
	}
	return sends
}

func TestISLIPSendsEachCellWhenTheSlottedAlgorithmDoes(t *testing.T) {
	for _, ports := range []int{4, 9} {
		for _, load := range []float64{0.3, 0.7, 1} {
			for iterations := 1; iterations <= 3; iterations++ {
				sends := bernoulli(ports, 400, load)
				r := simulate(t, fmt.Sprint(oneSwitch(ports), cellSwitch, "islip.iterations=", iterations), sends...)
				for i, slot := range slottedISLIP(ports, iterations, sends) {
					if got, want := r.Messages[int64(i)].Finish, unit.Time(slot+1)*us+acrossSwitch; got != want {
						t.Fatalf("%d ports, load %v, %d iterations: cell %d ends at %v, want %v",
							ports, load, iterations, i, got, want)
					}
				}
			}
		}
	}
}

// The hosts' packets are out of step here, so this also needs the switch to gather them into slots.
func TestISLIPIterationsLowerLatency(t *testing.T) {
	const ports = 16
	sends := bernoulli(ports, 2000, 0.8)
	for i := range sends {
		sends[i].at += unit.Time(sends[i].src) * us / ports
	}
	last := sim.Never
	for _, iterations := range []int{1, 2, 4} {
		var sum, slotted unit.Time
		r := simulate(t, fmt.Sprint(oneSwitch(ports), cellSwitch, "islip.iterations=", iterations), sends...)
		for i, slot := range slottedISLIP(ports, iterations, sends) {
			sum += r.Messages[int64(i)].NetworkWait
			slotted += unit.Time(slot)*us - sends[i].at
		}
		near(t, fmt.Sprint("the wait with ", iterations, " iterations, over that with a clock"),
			float64(sum)/float64(slotted), 1, 0.1)
		if sum >= last {
			t.Errorf("%d iterations wait %v in all, and fewer only %v", iterations, sum, last)
		}
		last = sum
	}
}

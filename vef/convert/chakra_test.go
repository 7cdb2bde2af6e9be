package convert_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/convert"
)

func numberField(number protowire.Number, value uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), value))
}

func textField(number protowire.Number, text string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), text))
}

// attr returns a node's attribute with a value, which is a field.
func attr(name, value string) string { return textField(10, textField(1, name)+value) }

func intAttr(name string, value int) string { return attr(name, numberField(9, uint64(value))) }
func inGroup(name string) string            { return attr("pg_name", textField(29, name)) }

// etNode returns a node with unpacked dependencies. An id of 0 is left out, as protobuf does.
func etNode(id, kind int, fields string, deps ...int) string {
	if id > 0 {
		fields += numberField(1, uint64(id))
	}
	for _, dep := range deps {
		fields += numberField(5, uint64(dep))
	}
	return numberField(3, uint64(kind)) + fields
}

func work(id, us int, fields string, deps ...int) string {
	return etNode(id, 4, numberField(7, uint64(us))+fields, deps...)
}

// collective has a recorded duration, which must not count.
func collective(id, commType, bytes int, fields string, deps ...int) string {
	return etNode(id, 7, numberField(7, 9999)+intAttr("comm_type", commType)+intAttr("comm_size", bytes)+fields, deps...)
}

func sendNode(id, peer, tag, bytes int, deps ...int) string {
	return etNode(id, 5, intAttr("comm_dst", peer)+intAttr("comm_tag", tag)+intAttr("comm_size", bytes), deps...)
}

func receiveNode(id, peer, tag int, deps ...int) string {
	return etNode(id, 6, intAttr("comm_src", peer)+intAttr("comm_tag", tag), deps...)
}

func et(nodes ...string) string {
	file := protowire.AppendString(nil, textField(1, "0.0.4"))
	for _, n := range nodes {
		file = protowire.AppendString(file, n)
	}
	return string(file)
}

func ets(ranks ...string) files {
	f := files{}
	for rank, file := range ranks {
		f[fmt.Sprintf("t.%d.et", rank)] = file
	}
	return f
}

func with(f files, name, text string) files {
	f[name] = text
	return f
}

var onCPU = attr("is_cpu_op", numberField(27, 1))

func processGroups(list string) string {
	return etNode(99, 1, textField(2, "## process_group:init ##")+textField(8, textField(1, "['"+list+"']")))
}

var chakraScenarios = []gpuScenario{{
	name:  "dependencies may be packed and point forward, and control dependencies are none",
	files: files{"f": et(work(0, 10, numberField(4, 77), 2), collective(2, 0, 64, textField(5, "\x03")), work(3, 5, ""), work(4, 20, ""))},
	calls: "allreduce[0 1] [64]", makespans: map[int64]float64{0: 35, 100: 115}, assumption: "taken to be 2",
}, {
	name: "sizes are inputs, and one file's are those of any number of ranks", opts: convert.Options{Ranks: 4},
	files: files{"f": et(collective(1, 2, 100, ""), collective(2, 7, 100, ""), collective(3, 6, 100, ""), collective(4, 5, 100, ""), collective(5, 9, 0, ""))},
	calls: "allgather[0 1 2 3] [100] reduce_scatter[0 1 2 3] [25] alltoall[0 1 2 3] [75] broadcast[0 1 2 3] [100] barrier[0 1 2 3] [0]",
}, {
	name: "numbers have any type, and sizes a factor", opts: convert.Options{SizeScale: 2},
	files: files{"f": et(etNode(1, 7, attr("comm_type", "")+attr("comm_size", numberField(17, protowire.EncodeZigZag(50)))+attr("is_cpu_op", numberField(7, 0))),
		etNode(2, 7, attr("comm_type", numberField(13, 0))+attr("comm_size", string(protowire.AppendFixed64([]byte{3<<3 | 1}, math.Float64bits(8))))))},
	calls: "allreduce[0 1] [100] allreduce[0 1] [16]",
}, {
	name:      "work without a duration takes the longer of its operations and its memory traffic on an H100",
	files:     files{"f": et(work(1, 0, intAttr("num_ops", 989e6)+intAttr("tensor_size", 1)), work(2, 0, intAttr("num_ops", 1)+intAttr("tensor_size", 33_500_000)))},
	makespans: map[int64]float64{0: 11}, warning: "timed at 989 Tflop/s and 3.35 TB/s",
}, {
	name: "or at the given rates", opts: convert.Options{FlopRate: 1e9, MemoryBandwidth: 1e6},
	files:     files{"f": et(work(1, 0, intAttr("num_ops", 7000)), etNode(2, 2, intAttr("tensor_size", 30)))},
	makespans: map[int64]float64{0: 37}, warning: "nodes without a duration",
}, {
	name:      "the CPU and each stream do one thing at a time, lowest id first",
	files:     files{"f": et(work(2, 10, onCPU), work(1, 20, onCPU), work(3, 100, intAttr("stream", 7), 2), work(4, 5, intAttr("stream", 8)), work(5, 1, intAttr("stream", 8)))},
	makespans: map[int64]float64{0: 130},
}, {
	name: "a converted trace types the CPU's call as a collective, and lacks the dependencies between streams",
	files: files{"f": et(work(1, 100, intAttr("tid", 7)), etNode(2, 7, onCPU+numberField(7, 3)), collective(3, 0, 8, intAttr("tid", 20), 2),
		work(4, 50, intAttr("tid", 7)))},
	calls: "allreduce[0 1] [8]", makespans: map[int64]float64{0: 150, 80: 180}, warning: "a slow network only shows at the end",
}, {
	name: "members match by position, and issue in an order that suits both",
	files: ets(et(collective(1, 0, 1, "", 2), collective(2, 0, 2, "")),
		et(collective(1, 0, 1, ""), collective(2, 0, 2, "", 3), work(3, 7, ""))),
	calls: "allreduce[0 1] [2] allreduce[0 1] [1]", makespans: map[int64]float64{10: 27},
}, {
	name: "a receive holds up no send, and matches by its tag",
	files: ets(et(receiveNode(1, 1, 5), receiveNode(2, 1, 6), sendNode(3, 1, 0, 1), work(4, 100, "", 2)),
		et(receiveNode(1, 0, 0), sendNode(2, 0, 6, 2, 1), work(3, 30, "", 1), sendNode(4, 0, 5, 3, 3))),
	makespans: map[int64]float64{0: 100},
}, {
	name:  "groups come from a JSON file, and may be numbers",
	files: with(ets(et(collective(1, 0, 4, intAttr("comm_group", 1)), collective(2, 0, 8, inGroup("9"), 1))), "any", `{"1": [0, 2], "2": [1, 3], "9": [0]}`),
	calls: "allreduce[0 2] [4] allreduce[0] [8] allreduce[1 3] [4] allreduce[1] [8] allreduce[2] [8] allreduce[3] [8]",
}, {
	name: "or from the metadata, where no ranks are all",
	files: files{"f": et(processGroups(`[{"pg_name": "0", "ranks": [], "group_size": 4}, {"pg_name": "1", "ranks": [0, 1]}]`),
		collective(1, 0, 4, inGroup("0")), collective(2, 0, 8, inGroup("1"), 1))},
	calls: "allreduce[0 1 2 3] [4] allreduce[0 1] [8] allreduce[2 3] [8]",
}, {
	name:  "or are the ranks that use them",
	files: ets(et(collective(1, 0, 4, inGroup("a"))), et(work(1, 1, "")), et(collective(1, 0, 4, inGroup("a")))),
	calls: "allreduce[0 2] [4]",
}, {
	name: "a dependency on no node", files: files{"f": et(work(1, 5, "", 8))}, makespans: map[int64]float64{0: 5},
	warning: "not in the file, which are ignored: 1",
}}

func TestChakra(t *testing.T) { checkGPU(t, chakraScenarios) }

func TestChakraRefusals(t *testing.T) {
	whole := et(work(1, 5, ""))
	checkRefused(t, "chakra", map[string]files{
		"in, message 2: this is no message of Chakra":              {"f": whole[:len(whole)-1]},
		"in, message 1: this is no message of Chakra":              {"f": "some text"},
		"in has two nodes with the id 1":                           {"f": et(work(1, 5, ""), work(1, 5, ""))},
		"in, node 1: this can never start":                         {"f": et(work(1, 5, "", 2), work(2, 5, "", 1))},
		"it has no comm_dst, since Chakra's converter drops":       {"f": et(etNode(1, 5, intAttr("comm_size", 1)))},
		"its comm_type is 12":                                      {"f": et(collective(1, 12, 1, ""))},
		"its comm_size comes to -1 bytes":                          {"f": et(collective(1, 0, -1, ""))},
		"its involved_dim picks dimensions":                        {"f": et(collective(1, 0, 1, attr("involved_dim", textField(28, textField(1, "\x01\x00")))))},
		"in/t.0.et, node 1: rank 1 never sends this message":       ets(et(receiveNode(1, 1, 0), work(2, 1, "", 1)), whole),
		"in/t.0.et, node 2: some member never comes to this bcast": ets(et(collective(1, 0, 1, ""), collective(2, 5, 1, "")), et(collective(1, 0, 1, ""))),
		"in/a.0.et and in/b.0.et are both of rank 0":               {"a.0.et": whole, "b.0.et": whole},
	})
}

// Folding a graph must not change it: whatever time each collective takes, every rank enters it, and ends, at the end
// of the longest path there. The nodes of a stream depend on each other, so their order is not in question.
func TestFoldingKeepsTheLongestPaths(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		const ranks, streams = 2, 4
		var (
			nodes   [ranks][]string
			ends    [ranks][]int // by id
			tails   [ranks][streams][]int
			entries [][ranks]int // by the collective's size
			times   []int
		)
		// ready draws a node's dependencies, and returns them and when they have ended. A stream of -1 is none.
		ready := func(rank, stream int) (deps []int, at int) {
			if id := len(ends[rank]); id > 0 {
				deps = rapid.SliceOfN(rapid.IntRange(max(id-12, 0), id-1), 0, 3).Draw(rt, "deps")
			}
			if stream >= 0 {
				deps, tails[rank][stream] = append(deps, tails[rank][stream]...), []int{len(ends[rank])}
			}
			for _, dep := range deps {
				at = max(at, ends[rank][dep])
			}
			return deps, at
		}
		add := func(rank int, node string, end int) {
			nodes[rank], ends[rank] = append(nodes[rank], node), append(ends[rank], end)
		}
		for step := range rapid.IntRange(1, 120).Draw(rt, "steps") {
			rank, stream := rapid.IntRange(0, ranks-1).Draw(rt, "rank"), rapid.IntRange(0, streams-1).Draw(rt, "stream")
			time, on := rapid.IntRange(1, 50).Draw(rt, "time"), intAttr("stream", stream)
			switch kind := rapid.IntRange(0, 9).Draw(rt, "kind"); {
			case kind == 0 || step == 0:
				var entry [ranks]int
				var deps [ranks][]int
				for rank := range ranks {
					deps[rank], entry[rank] = ready(rank, stream)
				}
				for rank := range ranks {
					id := len(ends[rank])
					add(rank, collective(id, 0, len(entries), on, deps[rank]...), max(entry[0], entry[1])+time)
					add(rank, work(id+1, 0, "", id), ends[rank][id]) // so that the trace does not seem to lack its waits
				}
				entries, times = append(entries, entry), append(times, time)
			case kind == 1:
				deps, sent := ready(rank, -1)
				add(rank, sendNode(len(ends[rank]), 1-rank, step, 1, deps...), sent)
				deps, posted := ready(1-rank, -1)
				add(1-rank, receiveNode(len(ends[1-rank]), rank, step, deps...), max(sent, posted))
			default:
				deps, at := ready(rank, stream)
				add(rank, work(len(ends[rank]), time, on, deps...), at+time)
			}
		}
		r := must(ets(et(nodes[0]...), et(nodes[1]...)).convert(t, convert.Options{}))
		sizes := map[int64]int{} // by the output's id
		for line := range strings.Lines(r.text) {
			var id int64
			var ignored, size int
			if n, _ := fmt.Sscanf(line, "G%d C%d %d %d %d", &id, &ignored, &ignored, &ignored, &size); n == 5 {
				sizes[id] = size
			}
		}
		us := func(n int) unit.Time { return unit.Time(n) * unit.Microsecond }
		run := r.playTimed(t, func(id int64) unit.Time { return us(times[sizes[id]]) })
		for _, c := range run.collectives {
			if want := us(entries[sizes[c.ID]][c.Task]); c.Entry != want || len(run.collectives) != ranks*len(entries) {
				rt.Fatalf("rank %d enters G%d at %v, want %v\n%s", c.Task, c.ID, c.Entry, want, r.text)
			}
		}
		for rank, task := range run.Tasks {
			if want := us(slices.Max(ends[rank])); task.Finish != want {
				rt.Fatalf("rank %d ends at %v, want %v\n%s", rank, task.Finish, want, r.text)
			}
		}
		// Alone and without a network, a rank has nothing to wait for, whichever stream holds it up.
		alone := slices.DeleteFunc(nodes[0], func(node string) bool { return strings.Contains(node, "comm_tag") })
		r = must(files{"f": et(alone...)}.convert(t, convert.Options{}))
		if task := r.playTimed(t, each(0)).Tasks[0]; task.Wait != 0 {
			rt.Fatalf("the rank waits for %v\n%s", task.Wait, r.text)
		}
	})
}

func FuzzChakra(f *testing.F) { fuzzGPU(f, "chakra", [2]string{"t.0.et", "t.1.et"}, chakraScenarios) }

package convert_test

import (
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

var simgridScenarios = []scenario{{
	name:  "a get from a rank that computes takes one round trip",
	files: one("0 compute 1000|0 Get 1 0 100 0|0 Win_flush|1 compute 1e9"),
	ends:  "2201 1000000000", messages: "0>1:0@1000 1>0:800@1201",
}, {
	name:  "a fence waits for the acknowledgement and then for all",
	files: one("0 Put 1 0 300|0 Win_fence|1 Win_fence"),
	ends:  "701 902", messages: "0>1:300@0 1>0:0@0 1>0:0@500 0>1:0@701", counts: "fence:2",
}, {
	name:     "a lock is taken at the first access",
	files:    one("0 Win_lock|0 Get_accumulate 1 0 2 0|0 Win_unlock|1 init"),
	messages: "0>1:0@0 1>0:0@201 0>1:16@402 1>0:16@618 0>1:0@834", counts: "lock:1 unlock:1",
}, {
	name:  "a non-blocking collective overlaps with computation",
	files: one("0 iallreduce 100 0|0 compute 250|0 wait 0 0 -4446|1 iallreduce 100 0|1 compute 900|1 waitall"),
	ends:  "300 900", messages: "0>1:100@0 1>0:100@0", counts: "iallreduce:2",
}, {
	name:     "non-blocking collectives that become messages",
	files:    one("0 iscan 5 0|0 ialltoallv 9 0 7 9 0 9|0 waitall|0 send 1 0 1|1 compute 1000|1 iscan 5 0|1 ialltoallv 9 3 0 9 9 0|1 waitall|1 recv 0 0 1"),
	messages: "0>1:5@0 0>1:7@0 1>0:3@1000 0>1:1@1203",
}, {
	name:  "a waitall leaves what a later wait names",
	files: one("0 irecv 1 3 8|0 isend 1 4 10|0 waitall 1|0 compute 5000|0 wait 1 0 3|1 recv 0 4 10|1 compute 4000|1 send 0 3 20"),
	ends:  "5000 4210",
}, {
	name:  "and waits for the rest",
	files: one("0 irecv 1 3 8|0 isend 1 4 10|0 waitall 2|0 compute 5000|1 recv 0 4 10|1 compute 4000|1 send 0 3 20"),
	ends:  "9430 4210",
}, {
	name:  "a waitall that would deadlock was for something else",
	files: one("0 irecv 1 0 8|0 waitall 1|0 send 1 0 10|0 waitall 1|1 recv 0 0 10|1 send 0 0 20"),
	ends:  "430 210", warning: "waits left out",
}, {
	name:  "the last test is the one that succeeded",
	files: one("0 irecv 1 0 8|0 test 1 0 0|0 compute 100|0 test 1 0 0|0 compute 7|1 compute 50|1 send 0 0 8"),
	ends:  "265 50",
}, {
	name:  "and the last poll",
	files: one("0 irecv 1 0 8|0 testall|0 compute 100|0 testall|0 compute 7|1 compute 50|1 send 0 0 8"),
	ends:  "265 50",
}, {
	name:     "waitAny takes the first message",
	files:    one("0 irecv 1 0 1|0 irecv 2 0 1|0 waitAny 2|0 send 2 0 1|0 waitAny 2|0 send 1 0 1|1 compute 900|1 send 0 0 1|1 recv 0 0 1|2 send 0 0 1|2 recv 0 0 1"),
	messages: "2>0:1@0 0>2:1@201 1>0:1@900 0>1:1@1101",
}, {
	name:  "a root that must leave its broadcast before the others enter",
	files: one("0 bcast 4|0 send 1 0 9|1 recv 0 0 9|1 bcast 4"), warning: "must return before other ranks enter",
}, {
	name:  "the flop rate, sleep, and the type that init sets",
	files: one("# by hand|0 INIT x|0 compute 2e3|0 sleep 1e-6|0\tsend 1 0 1e1  |1 recv -555 -444 -1"), opts: convert.Options{FlopRate: 4e9},
	messages: "0>1:80@1500", warning: "guessed: 1",
}, {
	name:  "the format before tags, whose wait is for the newest request",
	files: one("0 Irecv 1 8|0 Isend 1 5 1|0 wait|0 compute 100|0 wait|1 recv 0 5 1|1 send 0 8"),
	ends:  "428 220", messages: "0>1:20@0 1>0:8@220",
}, {
	name:     "a gather that lost its receive count",
	files:    one("0 gather 10 1 1 1|1 gather 10 10 1 1 1"),
	messages: "0>1:40@0",
}, {
	name:     "persistent requests",
	files:    one("0 Start 0 5 80 0|0 wait 1 0 5|0 send 1 0 1|1 Start 0 5 80 0|1 wait 1 0 5|1 Startall|1 recv 0 0 1"),
	messages: "1>0:80@0 0>1:1@280", counts: "startall:1", warning: "startall",
}, {
	name:  "a sendRecv that meets a plain receive and send",
	files: one("0 sendRecv 10 1 10 1|1 recv 0 7 10|1 send 0 8 10"), ends: "420 210",
}, {
	name:  "a wait's tag tells which collective it is for",
	files: one("0 ibarrier|0 ibcast 9|0 wait 0 0 -3335|0 compute 5000|0 wait 0 0 -779|1 compute 700|1 ibarrier|1 ibcast 9|1 waitall"),
	ends:  "5000 700",
}, {
	name: "a wait that the tracer leaves out", files: one("0 irecv 1 0 1|1 send 0 0 1"), warning: "MPI_Waitsome",
}, {
	name:  "a block that is written as zeros",
	files: files{"1_rank-1.txt": "0 reducescatter 0 0 0 0 0 1", "1_rank-2.txt": "1 reducescatter 0 0 0 0 0 1"}, messages: "0>1:20@0 1>0:20@0",
}, {
	name: "an index whose files have moved",
	files: files{
		"trace.txt": "/gone/out/t_files/1_rank-1.txt\r\n/gone/out/t_files/1_rank-2.txt", "t_files/1_rank-1.txt": "0 init\n0 send 1 0 3\n0 finalize",
		"t_files/1_rank-2.txt": "1 init\n1 recv 0 0 3\n1 finalize",
	},
	messages: "0>1:3@0",
}}

func TestSimGrid(t *testing.T) { checkAll(t, simgridScenarios) }

func TestSimGridRefusals(t *testing.T) {
	checkRefused(t, "simgrid", map[string]files{
		`in:2: SimGrid has no action "snd"`:                         one("0 init|0 snd 1 0 8"),
		"in:1: send: the destination is rank 2":                     one("0 send 2 0 8|1 init"),
		`in:1: compute: the number of flops is "1,5"`:               one("0 compute 1,5"),
		"in:1: bcast: SimGrid has no datatype 99":                   one("0 bcast 1 0 99"),
		`in:1: barrier: "3" is one argument too many`:               one("0 barrier 3"),
		"in:2: the alltoall moves more than 2^50 bytes":             one("0 alltoall 1e15 1e15|1 alltoall 1e15 1e15"),
		"in has no line of rank 1":                                  one("0 init|2000000000 init"),
		"cannot hold collectives on other communicators":            one("0 bcast 8|1 barrier"),
		"rank 0 has init but no finalize, so the file is cut short": {"1_rank-1.txt": "0 init", "1_rank-2.txt": "1 init\n1 finalize"},
		`in/t:2: there is no file "1_rank-2.txt"`:                   {"t": "1_rank-1.txt\n1_rank-2.txt", "1_rank-1.txt": "0 init"},
		"so these are several traces":                               {"a": "0 init", "b": "0 init"},
	})
}

func FuzzSimGrid(f *testing.F) {
	f.Add("0 scatterv 1 2 1 0\n0 allgatherv 1 1 2\n0 reducescatter 1 2 0\n0 sendRecv 1 1 1 1\n1 scatterv 0 0 2 0\n1 allgatherv 2 1 2\n1 reducescatter 1 2 0")
	fuzzText(f, "simgrid", simgridScenarios)
}

package convert_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	otf2reader "github.com/vefkit/vefkit/vef/convert/internal/otf2"
)

// readOTF2 returns each rank's calls as the lowering gets them, without the computation, and the reader's warnings.
func readOTF2(t *testing.T, archive []byte, anchor string) (calls [][]lower.Call, warnings string) {
	t.Helper()
	in := must(input.Open(t.Context(), "in", bytes.NewReader(archive), func(float64) {}))
	defer in.Close()
	var out callspool.Spool
	defer out.Close()
	source, err := otf2reader.Read(in, "in/"+anchor, &out)
	if err != nil {
		t.Fatal(err)
	}
	calls = make([][]lower.Call, source.Ranks())
	for rank := range calls {
		reader := source.Read(rank)
		for c, err := reader.Next(); !errors.Is(err, io.EOF); c, err = reader.Next() {
			if must(c, err).Kind > lower.Begin || c.Skipped != "" {
				calls[rank] = append(calls[rank], *c)
			}
		}
	}
	return calls, strings.Join(in.Warnings, "\n")
}

// describeCalls prints a rank's point-to-point calls. A request is named by its place among those started.
func describeCalls(calls []lower.Call) string {
	var words []string
	places := map[int64]int{}
	for _, c := range calls {
		if (c.Kind == lower.Send || c.Kind == lower.Post) && c.Request != 0 {
			places[c.Request] = len(places) + 1
		}
		peer := strings.Replace(fmt.Sprint(c.Peer), "-1", "*", 1)
		word := map[lower.Kind]string{
			lower.Send: [...]string{"send", "ssend", "bsend", "rsend", "isend", "issend", "ibsend",
				"irsend"}[c.Mode] + peer,
			lower.Post: "post" + peer, lower.Probe: "probe" + peer, lower.Other: "skip",
			lower.Wait: fmt.Sprint("wait#", places[c.Request]), lower.Free: fmt.Sprint("free#", places[c.Request]),
			lower.WaitAll: "waitall", lower.WaitAny: "waitany", lower.WaitSends: "waitsends",
		}[c.Kind]
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestOTF2KeepsWhatMPIMeans(t *testing.T) {
	const toOne, fromOne = "send 1 0 0 8", "recv 1 0 0 8"
	isend := func(name string, request int) string { return call(name, fmt.Sprint("isend 1 0 0 8 ", request)) }
	for _, test := range []struct {
		name                  string
		writer                otf2
		events, want, warning string
	}{
		{"blocking modes", scoreP, call("Send", toOne) + call("Ssend", toOne) + call("Bsend_c", toOne) +
			call("RSEND", toOne),
			"send1 ssend1 bsend1 rsend1", ""},
		{"requests end where they complete", scoreP,
			isend("Isend", 7) + isend("Issend", 8) + isend("Ibsend", 9) + isend("Irsend", 5) + call("Wait", "sent 8") +
				call("Test", "") + call("Waitall", "sent 5|sent 7|sent 9"),
			"isend1 issend1 ibsend1 irsend1 wait#2 wait#4 wait#1 wait#3", ""},
		{"a freed send is not waited for", scoreP,
			isend("Isend", 7) + call("Request_free", "") + isend("Isend", 8) + call("Send", toOne) +
				call("Request_free", "sent 8"),
			"isend1 free#1 isend1 send1 free#2", ""},
		{"an exchange posts first", scoreP,
			call("Sendrecv", toOne+"|"+fromOne) + call("Sendrecv_replace", toOne) + call("Sendrecv", fromOne) +
				call("Sendrecv", ""),
			"post1 send1 wait#1 send1 post1 wait#2", ""},
		{"persistent sends have the mode of their definitions", scoreP,
			call("Ssend_init", "") + call("Recv_init", "") + call("Startall", "isend 1 0 0 8 1|post 2") +
				call("Start", "") +
				call("Waitall", "sent 1|irecv 1 0 0 8 2"),
			"issend1 post1 wait#1 wait#2", ""},
		{"unless those differ", scoreP, call("Ssend_init", "") + call("Bsend_init", "") + isend("Start", 1),
			"isend1", "persistent sends taken to be in standard mode"},
		{"a probe finds the message of the receive that follows it", scoreP,
			call("Probe", "") + call("Get_count", "") + call("Recv", fromOne) + call("Probe", "") + call("Irecv",
				"post 1") +
				call("Wait", "irecv 1 0 0 8 1") + call("Probe", "") + call("Send", toOne) + call("Iprobe", "") +
				call("Recv", fromOne),
			"probe1 post1 wait#1 probe1 post1 wait#2 skip send1 post1 wait#3", ""},
		{"matched receives", scoreP,
			call("Mprobe", "") + call("Mrecv", "") + call("Improbe", "") + call("Improbe", "") + call("Mrecv_c", ""),
			"probe* post* wait#1 post* wait#2", "MPI_Imrecv, which log no message and are given one that no other " +
				"receive needs: 2"},
		{"a non-blocking one ends at the wait that is for nothing else", scoreP,
			call("Improbe", "") + call("Imrecv", "") + isend("Isend", 1) + call("Wait", "sent 1") + call("Wait",
				"") + call("Wait", ""),
			"probe* post* isend1 wait#2 waitany", "MPI_Imrecv"},
		{"or at the last of a series of tests", scoreP,
			call("Mprobe", "") + call("Imrecv", "") + call("Test", "") + call("Test", "") + call("Send", toOne) +
				call("Test", ""),
			"probe* post* waitall send1", "MPI_Imrecv"},
		{"EZTrace's sends end at the waits that follow", ezTrace,
			isend("Issend", 1) + call("Recv", fromOne) + call("Wait", "") + isend("Isend", 1) + call("Waitall", ""),
			"issend1 post1 wait#2 wait#1 isend1 waitall", "EZTrace logs nothing"},
	} {
		calls, warnings := readOTF2(t, test.writer.archive(test.events, "").tar(), "t.otf2")
		if got := describeCalls(calls[0]); got != test.want {
			t.Errorf("%s\n got %s\nwant %s", test.name, got, test.want)
		}
		if !strings.Contains(warnings, test.warning) || test.warning == "" && warnings != "" {
			t.Errorf("%s: warnings %q, want %q", test.name, warnings, test.warning)
		}
	}
}

func TestOTF2CountsEveryEmptyCallThatIsNotKnownToBeLocal(t *testing.T) {
	const (
		lost = "MPI_Isendrecv MPI_Bcast_init MPI_Neighbor_alltoallw_init_c MPI_Precv_init MPI_Pready_range " +
			"MPI_Parrived MPI_Send_c " +
			"MPIX_Allreduce_enqueue MPI_Teleport MPI_Allreduce_c MPI_Ineighbor_allgather MPI_File_write_all " +
			"MPI_File_set_view " +
			"MPI_Comm_spawn MPI_Get MPI_Get_accumulate MPI_Win_flush MPI_Win_lock_all MPI_BARRIER mpi_scan_ " +
			"mpi_exscan_f08_ MPI_Probe"
		harmless = "MPI_Comm_rank MPI_Type_commit MPI_Type_size_c MPI_Get_count_c MPI_Comm_split MPI_File_get_size " +
			"MPI_Iprobe " +
			"MPI_WTIME mpi_comm_size_f08_ MPI_Pack MPI_Win_set_attr MPI_Send MPI_Irecv MPI_Waitall MPI_Recv_init_c " +
			"mpi_setup main"
	)
	for _, name := range strings.Fields(lost + " " + harmless) {
		r := must(scoreP.archive(call("Init", "")+"enter "+name+"|leave "+name).convert(t, convert.Options{}))
		want := "map[]"
		if strings.Contains(" "+lost+" ", " "+name+" ") {
			want = "map[" + name + ":1]"
		}
		if got := fmt.Sprint(r.Skipped); got != want || r.warns(name) == (want == "map[]") {
			t.Errorf("%s: skipped %s, with warnings %q", name, got, r.Warnings)
		}
	}
}

var otf2GapScenarios = []scenario{{
	name:   "a call that only a second thread makes is counted",
	files:  otf2{creator: "Score-P 9", thread: call("Pready", "")}.archive(call("Init", "")),
	counts: "MPI_Pready:1", warning: "MPI_Pready",
}, {
	name:   "a receive whose send is skipped is no damage",
	files:  scoreP.archive(call("Isendrecv", ""), call("Recv", "recv 0 0 0 8")),
	counts: "MPI_Isendrecv:1", warning: "receives dropped for want of a send: 1",
}, {
	name: "making a handle does not stand for the rest of a call",
	files: scoreP.archive(call("Comm_spawn", "collective b17 0 -1 0 0") + call("Comm_idup", "start 1") +
		call("Wait", "end b17 0 -1 0 0 1")),
	counts: "map[] map[] map[MPI_Comm_spawn:1]", warning: "MPI_Comm_spawn",
}, {
	name:   "a collective that never completes",
	files:  scoreP.archive(call("Ibarrier", "start 1")),
	counts: "MPI_Ibarrier that never completes:1", warning: "skipped",
}, {
	name: "a function of the program's with a name like MPI's is computation",
	files: otf2{creator: "Score-P 9", definitions: "10 900 'MPI_Halo|15 900 900 0 b0 0 0 0 900 b1 b2 0"}.archive(
		"enter 900|@70|"+call("Send", "send 1 0 0 1")+"leave 900", "recv 0 0 0 1"),
	messages: "0>1:1@70",
}, {
	name: "one-sided calls on MPI_PROC_NULL do nothing, with Open MPI's number and with MPICH's",
	files: scoreP.archive(call("Win_lock", "lock 0 1 0 b0")+
		call("Win_lock", "lock 0 4294967294 0 b0")+call("Win_lock", "lock 0 4294967295 0 b0")+
		call("Put", "put 0 4294967294 8 1")+call("Get", "get 0 4294967295 8 2")+call("Accumulate", "")+call("Rput", "")+
		call("Win_flush", "")+call("Win_unlock", "unlock 0 4294967294 0")+call("Win_unlock", "unlock 0 4294967295 0")+
		"@1000|"+call("Win_unlock", "unlock 0 1 0"), ""),
	messages: "0>1:0@0 1>0:0@201 0>1:0@1402", counts: "map[lock:1 unlock:1] map[]",
}}

func TestOTF2Gaps(t *testing.T) { checkAll(t, otf2GapScenarios) }

// The README in the folder says how the archives were made.
func TestOTF2ArchivesOfTheLibrary(t *testing.T) {
	for name, want := range map[string]struct{ skipped, warning string }{
		"scorep-neighbor-ring-16": {"MPI_Neighbor_alltoall:16", "skipped"}, // which has no topology
		"scorep-persistent-4":     {"MPI_Allreduce_init:4 MPI_Start:40", "skipped"},
		"scorep-partitioned-2":    {"MPI_Pready:1 MPI_Precv_init:1 MPI_Psend_init:1 MPI_Start:2", "skipped"},
		"scorep-locknull-3":       {},
		"scorep-mrecv-2":          {"", "was guessed: 20"},
		"eztrace-alltoallw":       {"", "EZTrace logs nothing for Alltoallw, Reduce_scatter_block"},
		"eztrace-neighbor":        {"", "this program makes a topology"},
	} {
		r := must(convertPath(t, "testdata/otf2/"+name+".tgz", convert.Options{}))
		if fmt.Sprint(r.Skipped) != "map["+want.skipped+"]" || !r.warns(want.warning) || want.warning == "" &&
			len(r.Warnings) > 0 {
			t.Errorf("%s: skipped %v, with warnings %q", name, r.Skipped, r.Warnings)
		}
	}
	// Twenty times in turn, a rank computes for 1 ms and sends 1,000 bytes, which take 1,200 ns.
	for _, name := range []string{"scorep-recv-2", "scorep-mrecv-2"} {
		ends, _ := must(convertPath(t, "testdata/otf2/"+name+".tgz", convert.Options{})).play(t)
		if ends[0] != 20*(1e6+1200) {
			t.Errorf("%s: the tasks end at %v", name, ends)
		}
	}
	checkRefused(t, "", map[string]files{
		"holds no MPI calls":            {"f": string(must(os.ReadFile("testdata/otf2/eztrace-nocalls.tgz")))},
		"holds no MPI: record an MPI p": otf2{creator: "TAU"}.archive("enter main|@9|leave main", ""),
	})
}

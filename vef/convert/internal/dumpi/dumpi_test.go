package dumpi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
	"github.com/vefkit/vefkit/vef/convert/internal/timeline"
)

func open(path string) (*input.Input, []string, error) {
	in, err := input.Open(context.Background(), path, nil, func(float64) {})
	if err != nil || !in.IsFolder(path) {
		return in, []string{path}, err
	}
	files, _, err := in.List(path)
	return in, files, err
}

// convert returns the VEF text of a run, which it has checked.
func convert(t testing.TB, path string) (string, lower.Report, error) {
	ctx, quiet := context.Background(), func(float64) {}
	in, found, err := open(path)
	if err != nil {
		return "", lower.Report{}, err
	}
	trace := new(Trace)
	defer trace.Close()
	read := trace.ReadBinary
	if strings.HasSuffix(found[0], ".txt") {
		read = trace.ReadText
	}
	if err := read(in, found); err != nil {
		return "", lower.Report{}, err
	}
	out, _ := vef.NewWriter(trace.Ranks())
	defer out.Close()
	out.SetLibrary(vef.MPI)
	source, err := calltree.Select(ctx, in, trace)
	if err != nil {
		return "", lower.Report{}, err
	}
	report, err := lower.Lower(ctx, source, vef.MPI, out, quiet)
	if err != nil {
		return "", report, err
	}
	var text strings.Builder
	if err := out.Encode(ctx, &text); err != nil {
		t.Fatal(err)
	}
	_, err = vef.Load(ctx, strings.NewReader(text.String()), "output")
	return text.String(), report, err
}

// waits lists, for each task, the sizes of the messages that it waits for.
func waits(text string) []string {
	in, _ := vef.NewReader(strings.NewReader(text), "")
	got, sizes := make([]string, in.Header().Tasks), map[int64]int64{}
	for r, err := in.Read(); err == nil; r, err = in.Read() {
		if r.Dep == vef.AfterReceive {
			got[r.Task] = strings.TrimSpace(fmt.Sprint(got[r.Task], " ", sizes[r.DepID]))
		}
		if !r.Collective {
			sizes[r.ID] = r.Bytes
		}
	}
	return got
}

// ring has each of so many ranks run a preamble, send 10 + its rank in the world
// to the next rank of communicator 9, and receive from any.
func ring(ranks int, preamble func(rank int) (calls string, next int)) (programs []string) {
	for rank := range ranks {
		calls, next := preamble(rank)
		if next >= 0 {
			calls += fmt.Sprintf("; Send comm=9 dest=%d count=%d; Recv comm=9 source=-1", next, 10+rank)
		}
		programs = append(programs, calls)
	}
	return programs
}

func TestWhoWaitsForWhat(t *testing.T) {
	for _, c := range []struct {
		name     string
		programs []string
		want     string
		guesses  int64
	}{{
		name: "split into odd and even with reversed keys", // 4 2 0 and 5 3 1
		programs: ring(6, func(r int) (string, int) {
			return fmt.Sprintf("Comm_split color=%d key=%d newcomm=9", r%2, -r), (2 - r/2 + 1) % 3
		}),
		want: "12|13|14|15|10|11", guesses: 6,
	}, {
		name: "columns of a 2 by 3 grid that leaves a rank out",
		programs: ring(7, func(r int) (string, int) {
			if r == 6 {
				return "Cart_create dims=2,3 newcomm=1", -1
			}
			return "Cart_create dims=2,3 newcomm=4; Comm_dup oldcomm=4 newcomm=5; Cart_sub oldcomm=5 remain_dims=1,0 newcomm=9", 1 - r/3
		}),
		want: "13|14|15|10|11|12|", guesses: 6,
	}, {
		name: "group algebra", // (4 2 0) and (1 3), without 2: 4 0 1 3
		programs: ring(5, func(r int) (string, int) {
			return "Comm_group group=3; Group_range_incl group=3 ranges=4,0,-2 newgroup=4; Group_difference group1=3 group2=4 newgroup=5; " +
				"Group_union group1=4 group2=5 newgroup=6; Group_excl group=6 ranks=1 newgroup=7; " +
				"Group_intersection group1=7 group2=3 newgroup=8; Comm_create group=8 newcomm=" + "99199"[r:r+1], []int{2, 3, -1, 0, 1}[r]
		}),
		want: "14|10||11|13", guesses: 4,
	}, {
		name: "an intercommunicator addresses the other side",
		programs: ring(4, func(r int) (string, int) {
			return fmt.Sprintf("Comm_split color=%d newcomm=4; Intercomm_create localcomm=4 remoteleader=%d newcomm=5; "+
				"Comm_dup oldcomm=5 newcomm=9", r/2, 2-r/2*2), 1 - r%2
		}),
		want: "13|12|11|10", guesses: 4,
	}, {
		name: "a merge puts the high side last", // 2 3 0 1
		programs: ring(4, func(r int) (string, int) {
			return fmt.Sprintf("Comm_split color=%d newcomm=4; Intercomm_create localcomm=4 remoteleader=%d newcomm=5; "+
				"Intercomm_merge comm=5 high=%d newcomm=9", r/2, 2-r/2*2, 1-r/2), r
		}),
		want: "12|13|10|11", guesses: 4,
	}, {
		name: "one tag on a communicator and its duplicate, under different handles",
		programs: []string{
			"Comm_dup newcomm=4; Send dest=1 count=11; Send dest=1 count=22 comm=4",
			"Comm_dup oldcomm=3 newcomm=4; Comm_dup newcomm=5; Recv comm=5; Recv",
		},
		want: "|22 11",
	}, {
		name: "the status decides a wildcard",
		programs: []string{
			"Irecv source=-1 tag=-1 request=2; Irecv source=-1 request=3; Waitsome requests=1,2,3 outcount=2 indices=1,2 statuses=2,7,0,1,0,0",
			"Send count=11", "Init; Send count=22 tag=7 at=5",
		},
		want: "22 11||",
	}, {
		name: "one handle for two live sends, a null request and failed tests",
		programs: []string{
			"Isend dest=1 count=11 request=2; Isend dest=1 count=22 request=2; Waitall requests=2,1,2",
			"Irecv request=2; Irecv request=3;" + strings.Repeat("Test request=2; Testany requests=2,3 index=-32766;", 5000) +
				"Waitany requests=2,3 index=1; Test request=2 flag=1",
		},
		want: "|22 11",
	}, {
		name: "persistent requests act at each start",
		programs: []string{
			"Ssend_init dest=1 count=11 request=2; Start request=2; Wait request=2; Wait request=2; Startall requests=2; Request_free request=2",
			"Recv_init request=2; Start request=2; Wait request=2; Start request=2; Testall requests=2 flag=1",
		},
		want: "|11 11",
	}, {
		name: "cancels",
		programs: []string{
			"Isend dest=1 count=11 request=2; Cancel request=2; Wait request=2 status=0,0,1; Send dest=1 count=22; Send dest=1 count=33",
			"Irecv request=2; Cancel request=2; Wait request=2; Irecv request=2; Cancel request=2; Wait request=2 status=0,0,0; Recv",
		},
		want: "|22 33",
	}, {
		name:     "null peers of both MPI families",
		programs: []string{"Sendrecv dest=-2 source=-2; Sendrecv_replace dest=-1 source=-1 status=-1,-1,0; Recv source=1", "Bsend count=11"},
		want:     "11|",
	}, {
		name: "derived datatypes under a reused id",
		programs: []string{
			"Type_vector count=3 blocklength=2 stride=99 oldtype=14 newtype=28; Send dest=1 count=2 datatype=28; " +
				"Type_create_struct blocklengths=1,4 oldtypes=28,9 newtype=29; Type_free datatype=28; Send dest=1 count=1 datatype=29; " +
				"Type_create_subarray subsizes=2,5 oldtype=29 newtype=28; Type_indexed lengths=1,2 oldtype=28 newtype=30; " +
				"Rsend dest=1 count=1 datatype=30",
			"Recv; Recv; Recv",
		},
		want: "|96 64 1920",
	}, {
		name: "probes and peeks wait where they succeed",
		programs: []string{
			"Send dest=1 count=11 tag=1; Send dest=1 count=22 tag=2; Send dest=1 count=33 tag=3",
			"Irecv tag=2 request=2; Iprobe tag=1; Probe source=-1 tag=-1 status=0,3,0; Request_get_status request=2 flag=1; " +
				"Recv tag=1; Recv tag=3; Wait request=2",
		},
		want: "|33 22 11",
	}, {
		name: "a group handle that was given out twice and freed once",
		programs: ring(2, func(r int) (string, int) {
			return "Comm_group group=3; Comm_group group=3; Group_free; Comm_create group=3 newcomm=9", 1 - r
		}),
		want: "11|10", guesses: 2,
	}} {
		text, report, err := convert(t, writeRun(t, c.programs...))
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		} else if got := strings.Join(waits(text), "|"); got != c.want || report.Guesses != c.guesses || len(report.Skipped) > 0 {
			t.Errorf("%s: waits %q, want %q; %+v", c.name, got, c.want, report)
		}
	}
}

func TestModesPostsAndCompletions(t *testing.T) {
	const receiveFour = "Recv; Recv; Recv; Recv"
	for _, c := range []struct {
		name           string
		programs, want []string
	}{{
		name:     "blocking sends",
		programs: []string{"Send dest=1 count=1; Ssend dest=1 count=2; Bsend dest=1 count=3; Rsend dest=1 count=4", receiveFour},
		want:     []string{">1:1 s>1:2 b>1:3 r>1:4", "<1 <2 <3 <4"},
	}, {
		name: "non-blocking sends end at a wait, a test that succeeds, a peek, or never",
		programs: []string{
			"Isend dest=1 count=1 request=2; Issend dest=1 count=2 request=3; Ibsend dest=1 count=3 request=4; " +
				"Irsend dest=1 count=4 request=5; Request_free request=5; Test request=2; Waitany requests=2,3 index=1 at=1; " +
				"Test request=2 flag=1 at=3; Request_get_status request=4 flag=1 at=6; Wait request=4 at=10",
			receiveFour,
		},
		want: []string{
			"i>1:1 is>1:2 ib>1:3 ir>1:4 +1000000000 done:2 +2000000000 done:1 +3000000000 done:3 +4000000000", "<1 <2 <3 <4",
		},
	}, {
		name: "persistent requests",
		programs: []string{
			"Send_init dest=1 count=1 request=2; Ssend_init dest=1 count=2 request=3; Bsend_init dest=1 count=3 request=4; " +
				"Rsend_init dest=1 count=4 request=5; Startall requests=2,3,4,5; " +
				"Waitall requests=5,4,3,2; Start request=3; Wait request=3",
			"Recv_init request=2; " + receiveFour + "; Start request=2; Wait request=2 at=1",
		},
		want: []string{"i>1:1 is>1:2 ib>1:3 ir>1:4 done:4 done:3 done:2 done:1 is>1:2 done:2", "<1 <2 <3 <4 post:2 +1000000000 <2"},
	}, {
		name:     "a sendrecv posts first",
		programs: []string{"Sendrecv dest=1 source=1 sendcount=1", "Sendrecv_replace count=2"},
		want:     []string{"post:2 >1:1 <2", "post:1 >0:2 <1"},
	}, {
		name:     "one wait takes its receives before its sends",
		programs: []string{"Isend dest=1 count=1 request=2; Irecv source=1 request=3; Waitall requests=2,3", "Recv; Send count=2"},
		want:     []string{"i>1:1 <2 done:1", "<1 >0:2"},
	}, {
		name:     "a cancelled send holds up nobody",
		programs: []string{"Issend dest=1 count=1 request=2; Cancel request=2; Wait request=2 status=0,0,1", ""},
		want:     []string{"is>1:1", ""},
	}, {
		name: "nor do a window's notices",
		programs: []string{"Comm_group group=3; Group_incl group=3 ranks=1 newgroup=4; Win_post group=4",
			"Comm_group group=3; Group_incl group=3 ranks=0 newgroup=4; Win_start group=4; Win_complete"},
		want: []string{"i>1:0", "<0 i>0:0"},
	}, {
		name: "alltoallv with zeros, and in place",
		programs: []string{
			"Alltoallv sendcounts=0,3 recvcounts=0,0; Alltoallw sendcounts=0,0 recvcounts=0,7 recvtypes=5,5",
			"Alltoallv sendcounts=0,9 recvcounts=3,9; Alltoallw sendcounts=0,0 recvcounts=7,0 recvtypes=5,5",
		},
		want: []string{"alltoallv[1:3] alltoallv[1:7]", "alltoallv[] alltoallv[0:7]"},
	}, {
		name:     "reduce-scatter",
		programs: slices.Repeat([]string{"Reduce_scatter recvcounts=1,0,3"}, 3),
		want:     []string{"reduce_scatter[1]", "reduce_scatter[0]", "reduce_scatter[3]"},
	}} {
		text, _, err := convert(t, writeRun(t, c.programs...))
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		got, err := timeline.Describe(t.Context(), text)
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", c.name, err, diff)
		}
	}
}

// By the MPI standard, these are the calls of DUMPI's table that are collective, wait, or use a file
// or a name server, and have no counterpart in the output. Reading every call also shows that no translator
// asks for a field which its call lacks.
func TestWhichCallsAreSkipped(t *testing.T) {
	want := strings.Fields(`Comm_accept Comm_connect Comm_join Comm_spawn Comm_spawn_multiple Lookup_name
		Publish_name Unpublish_name File_open File_close File_delete File_set_size File_preallocate File_get_size
		File_set_info File_set_view File_seek_shared File_get_position_shared File_set_atomicity File_sync`)
	for _, c := range calls {
		if c == nil {
			continue
		}
		name := strings.TrimPrefix(c.name, "MPI_")
		transfers := strings.HasPrefix(name, "File_") && (strings.Contains(name, "read") || strings.Contains(name, "write"))
		skipped := transfers || strings.HasPrefix(name, "MPIO_") || slices.Contains(want, name)
		_, report, err := convert(t, writeRun(t, harmless(name)))
		if err != nil || (report.Skipped[c.name] == 1) != skipped {
			t.Errorf("%s: %v; skipped %v, want %v", c.name, err, report.Skipped, skipped)
		}
	}
}

func TestCollectiveLinesAndComputation(t *testing.T) {
	// The seconds wrap between the second call and the third. Roots give their own block in place.
	const start, end = "Initialized at=65000; Init at=65534; Comm_split key=%d newcomm=4 at=65535;", "Finalize at=40001; Finalized at=40009"
	text, _, err := convert(t, writeRun(t,
		fmt.Sprintf(start, 1)+"Gatherv comm=4 commrank=1 root=1 sendtype=1 recvcounts=3,5 at=1; Scatter root=1 recvcount=7 at=1;"+
			"Allgather sendtype=1 recvcount=2 at=1; Allreduce at=1;"+end,
		fmt.Sprintf(start, 0)+"Gatherv comm=4 root=1 sendcount=3 at=1; Scatter commrank=1 root=1 sendcount=7 recvtype=1 at=1;"+
			"Allgather sendtype=1 recvcount=2 at=1; Allreduce at=1;"+end,
	))
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"C1 1 0", "G0 C1 3 0 5 8 0 3000000000 -1", "G0 C1 3 1 3 0 0 3000000000 -1", "G1 C0 4 0 0 7 3 0 G0", "G1 C0 4 1 14 7 3 0 G0",
		"G2 C0 5 1 2 4 3 0 G1", "G3 C0 6 0 0 0 3 0 G2", "1 1 0 3 40000000000000 G3",
	} {
		if !strings.Contains(text, line+"\n") {
			t.Errorf("no line %q in\n%s", line, text)
		}
	}
}

func TestWhatCannotBeConvertedIsCounted(t *testing.T) {
	_, report, err := convert(t, writeRun(t, "Put origincount=8; Get targetrank=-2; File_iwrite request=5; Wait request=5; Wait request=6; "+
		"Comm_create group=8 newcomm=7; Bcast comm=7; Send comm=7 count=9"))
	want := map[string]int64{"MPI_File_iwrite": 1, "MPI_Wait" + unknownRequest: 1,
		"MPI_Bcast" + unknownComm: 1, "MPI_Send" + unknownComm: 1}
	if diff := cmp.Diff(want, report.Skipped); err != nil || diff != "" || report.OneSidedBytes != 8 ||
		report.SendBytes != 9 || report.Collectives["bcast"] != 1 {
		t.Errorf("%v, %+v\n%s", err, report, diff)
	}
}

func TestImpossibleRunsAreRefused(t *testing.T) {
	huge := "Type_vector count=2000000000 blocklength=2000000000 newtype=28; Send count=3 datatype=28"
	for want, programs := range map[string][]string{
		"run-0000.bin: offset 47: MPI_Send: 3 items of datatype 28 are more than 2^63 bytes": {huge},
		"the file gives no size for datatype 40":                                             {"Send count=1 datatype=40"},
		"rank 5 is not among the 2 of its communicator":                                      {"Send dest=5", ""},
		"ranks are missing: MPI_Comm_size in":                                                {"Comm_size size=4", ""},
		"MPI_Comm_dup: not every member of the communicator has this call":                   {"Comm_dup newcomm=4", ""},
		"another member of the communicator has a different call":                            {"Comm_dup newcomm=4", "Comm_split newcomm=4"},
		"it takes rank 3 from a group of 1":                                                  {"Comm_group group=3; Group_incl group=3 ranks=3"},
	} {
		if _, _, err := convert(t, writeRun(t, programs...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

// harmless returns a program of one rank in which a call has valid arguments.
func harmless(name string) string {
	return "Comm_group group=0; " + name +
		" dims=1 sendcounts=0 recvcounts=0 sendtypes=5 recvtypes=5 source=-2 size=1 newcomm=4 remotecomm=7 index=-1"
}

func TestFindingTheRun(t *testing.T) {
	dir := writeRun(t, "Barrier", "Barrier")
	meta := filepath.Join(dir, "renamed.META")
	writeFile(t, meta, []byte("\ufeffNumProcs = 2\r\n\r\nfileprefix=/scratch/elsewhere/run\r\n"))
	for _, path := range []string{dir, meta, filepath.Join(dir, "run-0001.bin")} {
		if _, report, err := convert(t, path); err != nil || report.Collectives["barrier"] != 2 {
			t.Errorf("%s: %+v, %v", path, report, err)
		}
	}
	writeFile(t, filepath.Join(dir, "other-0000.bin"), encodeRank(""))
	writeFile(t, meta, []byte("numprocs=3\nfileprefix=run"))
	for path, want := range map[string]string{dir: "holds 2 DUMPI runs (other, run)", meta: "had 3, but there are files for 2, and none for rank 2"} {
		if _, _, err := convert(t, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

const damageable = "Init; Comm_group group=3; Group_range_incl group=3 ranges=0,0,1 newgroup=4; Comm_create group=4 newcomm=5; " +
	"Cart_create dims=1,1 newcomm=6; Cart_sub oldcomm=6 remain_dims=0,1 newcomm=7; Irecv source=-1 request=2; Send count=4; " +
	"Waitsome requests=2 outcount=1 indices=0 statuses=0,0,0; Alltoallv sendcounts=1 recvcounts=1; Gatherv recvcounts=2 comm=7; Finalize"

func TestDamageNamesTheFileAndOffset(t *testing.T) {
	whole, path := encodeRank(damageable), filepath.Join(t.TempDir(), "run-0000.bin")
	for length := 1; length < len(whole); length++ {
		writeFile(t, path, whole[:length])
		if _, _, err := convert(t, path); err == nil || !strings.HasPrefix(err.Error(), path+": offset ") {
			t.Fatalf("cut to %d bytes: %v", length, err)
		}
	}
	for at := range whole {
		for _, value := range []byte{0x01, 0x7f, 0xff} {
			damaged := append([]byte(nil), whole...)
			damaged[at] = value
			writeFile(t, path, damaged)
			if _, _, err := convert(t, path); err != nil && !strings.Contains(err.Error(), path) {
				t.Errorf("byte %d set to %#x: %v", at, value, err)
			}
		}
	}
}

func FuzzConvert(f *testing.F) {
	f.Add(encodeRank(damageable))
	path := filepath.Join(f.TempDir(), "run-0000.bin")
	f.Fuzz(func(t *testing.T, data []byte) {
		writeFile(t, path, data)
		if _, _, err := convert(t, path); err != nil && !strings.Contains(err.Error(), path) {
			t.Error(err)
		}
	})
}

// The counts are those of dumpi2ascii.
func TestSingleRanksOfLargerJobsDecodeToTheirEndMark(t *testing.T) {
	const dir = "../../../../../shared/data/public/dumpi/"
	if _, err := os.Stat(dir); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("needs the reference traces: ", err)
	}
	for name, want := range map[string][3]int64{
		"doe-bigfft-onerank/BigFFT.bin":       {49, 0, 0},
		"doe-minidft-onerank/MiniDFT.bin":     {13565, 641, 6143632},
		"doe-multigrid-onerank/MultiGrid.bin": {2447, 1144, 3045248},
	} {
		in, _, _ := open(dir)
		file, err := openRankFile(in, dir+name)
		if err != nil {
			t.Fatal(err)
		}
		var got [3]int64 // records, sends and their bytes
		r := newReader(&survey{file: file, cancelled: map[int64]bool{}}, smallBuffer)
		for err = r.translateNext(); err == nil; err = r.translateNext() {
			got[0]++
			if r.position("dest") >= 0 {
				got[1], got[2] = got[1]+1, got[2]+r.outgoing().bytes
			}
		}
		if !errors.Is(err, io.EOF) || got != want {
			t.Errorf("%s: %v and %v, want %v", name, got, err, want)
		}
	}
}

// Task 2 is the agent of the rank that is accessed.
func TestOneSidedCalls(t *testing.T) {
	const reversed = "Comm_split key=%d newcomm=4; Win_create comm=4 win=%d; "
	for want, programs := range map[string][]string{
		"0 11 0||0 0 22": {
			fmt.Sprintf(reversed, 1, 1) + "Win_lock win=1; Get win=1 origincount=11; Accumulate win=1 origincount=22; Put targetrank=-2; Win_unlock win=1",
			fmt.Sprintf(reversed, 0, 7) + "Win_free win=7",
		},
		"0 0|0|33": { // the post and the acknowledgement, and the completion
			"Comm_group group=3; Group_incl group=3 ranks=1 newgroup=4; Win_start group=4; Put targetrank=1 origincount=33; Win_complete",
			"Win_get_group group=3; Group_incl group=3 ranks=0 newgroup=4; Win_post group=4 assertion=255; Win_test; Win_test flag=1",
		},
		"0|0|33": {
			"Comm_group group=3; Group_incl group=3 ranks=1 newgroup=4; Win_start group=4 assertion=1; Put targetrank=1 origincount=33; Win_complete",
			"Comm_group group=3; Group_incl group=3 ranks=0 newgroup=4; Win_post group=4 assertion=1; Win_wait",
		},
		"44||0": {"Win_fence; Get targetrank=1 origincount=44; Win_fence", "Win_fence; Win_fence"},
	} {
		text, report, err := convert(t, writeRun(t, programs...))
		if err != nil {
			t.Errorf("%s: %v", want, err)
		} else if got := strings.Join(waits(text), "|"); got != want || len(report.Skipped) > 0 || len(report.Collectives) > 0 {
			t.Errorf("waits %q, want %q; %+v", got, want, report)
		}
	}
}

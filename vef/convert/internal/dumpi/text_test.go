package dumpi

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

// block writes a call as dumpi2ascii does, at a second of 2026.
func block(name string, second int, arguments ...string) string {
	times := fmt.Sprintf("at walltime %d.000000001, cputime 0.000000000 seconds in thread 0.\n", 1798198886+second)
	return "MPI_" + name + " entering " + times + strings.Join(arguments, "\n") + "\nMPI_" + name + " returning " + times
}

var textRank = "version=13.0.0\n" + block("Init", 0, `string argv[1]=["a", "b=3"]`) +
	block("Comm_group", 0, "MPI_Comm comm=2 (MPI_COMM_WORLD)", "MPI_Group group=3") +
	block("Group_range_incl", 0, "MPI_Group group=3", "int count=1", "int ranges[1][3]=[[0, 0, 1]", "]MPI_Group newgroup=4 (user-defined-group)") +
	block("Irecv", 0, "int count=9", "MPI_Datatype datatype=2", "int source=-1 (MPI_ANY_SOURCE)", "int tag=-1", "MPI_Comm comm=2", "MPI_Request request=[2]") +
	block("Send", 3, "int count=2", "MPI_Datatype datatype=28 (user-defined-datatype)", "int dest=0", "int tag=5", "MPI_Comm comm=2") +
	block("Waitall", 3, "int count=1", "MPI_Request requests[1]=[2]", "MPI_Status statuses[1]=[{bytes=40, cancelled=0, source=0, tag=5, error=57}]") +
	block("Finalize", 3)

func textSizes() (text string) {
	for id := range 29 {
		text += fmt.Sprintf("Datatype %d (some-type) has size 20\n", id)
	}
	return text
}

func convertText(t testing.TB, dir, text string) (string, error) {
	path := filepath.Join(dir, "rank0.txt")
	writeFile(t, path, []byte(text))
	out, report, err := convert(t, path)
	return fmt.Sprint(out, "guesses ", report.Guesses), err
}

func TestText(t *testing.T) {
	dir := t.TempDir()
	if got, err := convertText(t, dir, textRank+textSizes()); err != nil || !strings.HasSuffix(got, "guesses 0") ||
		!strings.Contains(got, "\n0 0 0 40 4 3000000000 -1\n1 0 0 0 2 0 0\n#@") {
		t.Errorf("%v\n%s", err, got)
	}
	for want, text := range map[string]string{
		"rank0.txt:23: MPI_Send: the file gives no size for datatype 28: run dumpi2ascii with -a": textRank,
		"rank0.txt:23: the file ends inside this MPI_Send":                                        textRank[:strings.Index(textRank, "int dest")],
		"this MPI_Send lacks its argument dest":                                                   strings.Replace(textRank, "int dest=0", "", 1),
		`rank0.txt:26: dest is "none"`:                                                            strings.Replace(textRank, "dest=0", "dest=none", 1),
		`rank0.txt:23: "send" is not an MPI call`:                                                 strings.Replace(textRank, "MPI_Send entering", "Send entering", 1),
		`"mpi_send" returns, but was not entered`:                                                 strings.Replace(textRank, "Send entering", "Send", 1),
	} {
		if _, err := convertText(t, dir, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %s", err, want)
		}
	}
}

var laterCalls = block("Neighbor_alltoall", 0, "int sendcount=8") + block("Ibcast", 0, "MPI_Request request=[7]") +
	block("Wait", 0, "MPI_Request request=[7]", "MPI_Status status=<IGNORED>") + block("Ibcast", 0) +
	block("Type_size_x", 0) + block("Comm_get_info", 0)

func TestCallsBeyondTheTableAreCounted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rank0.txt")
	writeFile(t, path, []byte(laterCalls))
	_, report, err := convert(t, path)
	want := map[string]int64{"MPI_Neighbor_alltoall": 1, "MPI_Ibcast": 2}
	if err != nil || !maps.Equal(report.Skipped, want) {
		t.Errorf("%v; skipped %v, want %v", err, report.Skipped, want)
	}
}

func FuzzText(f *testing.F) {
	f.Add(textRank + textSizes())
	f.Add(laterCalls)
	f.Add(functionCalls)
	f.Add(block("Win_lock", 0, "int locktype=2", "int winrank=0", "MPI_Win win=1") + block("Win_fence", 1, "MPI_Win win=1") +
		block("Alltoallw", 2, "int sendcounts[1]=[1]", "MPI_Datatype sendtypes[1]=[5]", "int recvcounts[1]=[1]", "MPI_Datatype recvtypes[1]=[5]", "MPI_Comm comm=2"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := convertText(t, dir, text); err != nil && !strings.Contains(err.Error(), dir) {
			t.Error(err)
		}
	})
}

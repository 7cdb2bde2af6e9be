package collective

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

// Each rank must send the same messages as in Open MPI 4.1, in the same order. testdata/record.sh made the
// figures, and testdata/traffic.c describes their layout.
func TestMessagesEqualThoseOfOpenMPI(t *testing.T) {
	file, err := os.Open("testdata/openmpi-4.1.txt.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, 1<<24)
	cases, failures := 0, 0
	for lines.Scan() && failures < 10 {
		fields := strings.Split(lines.Text(), " |")
		tr := recordedTrial(t, fields[0])
		cases++
		if len(fields) != 1+len(tr.call.Tasks) {
			t.Fatalf("%s has %d senders", fields[0], len(fields)-1)
		}
		for rank, want := range fields[1:] {
			if got := tr.sendsOf(rank); got != want {
				t.Errorf("%s, as %s: rank %d sends\n%.300s, not\n%.300s", fields[0], tr.algorithm.name, rank, got, want)
				failures++
				break
			}
		}
	}
	if lines.Err() != nil || cases == 0 {
		t.Fatalf("%d cases: %v", cases, lines.Err())
	}
	t.Logf("%d cases", cases)
}

// recordedTrial reads the head of a recorded line.
func recordedTrial(t *testing.T, head string) trial {
	var label, operation string
	var ranks, root int
	var size int64
	if _, err := fmt.Sscan(head, &label, &operation, &ranks, &root, &size); err != nil {
		t.Fatalf("%s: %v", head, err)
	}
	op := vef.Alltoallv
	for op.String() != operation && op.String()+"v" != operation {
		op--
	}
	tr := newTrial("openmpi", op, "", ranks, size)
	tr.call.Root = root
	tr.block = func(from, to int) int64 { return size * int64((from+2*to)%3) }
	if op == vef.Alltoall {
		tr.call.Bytes *= int64(ranks - 1)
	} else if op.String() != operation {
		tr.setShares(func(rank int) int64 { return size * int64((rank*rank+1)%5) })
	}
	name, segment, isForced := strings.Cut(label, "/")
	if !isForced {
		tr.algorithm = tr.choice()
		return tr
	}
	// The keys have no segment size, so this one takes the place of the library's rule.
	bytes, err := strconv.ParseInt(segment, 10, 64)
	if err != nil {
		t.Fatalf("%s: %v", head, err)
	}
	forced := openMPI41
	forced.rule = func(c shape) (string, int64) {
		if c.op == op {
			return name, bytes
		}
		return openMPI41.rule(c)
	}
	tr.selector = &Selector{library: &forced}
	tr.algorithm = tr.choice()
	return tr
}

package hostfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// forms holds files in each of which ranks 0 and 1 are on a1, and rank 2 is on a2.
var forms = map[string]string{
	"PBS":             "a1\na1\na2",
	"Open MPI":        "# the nodes\nlogin slots=0\nme@a1 slots=2 max-slots=8 # two\n\na2\tslots = 1\n",
	"only a limit":    "a1 max_slots=2\na2 username=me\n",
	"Hydra":           "a1:2 ifhn=10.0.0.1\na2:1:binding=user:0\n",
	"Slurm":           "a1*2,a2\n",
	"host list":       "a1\na[1-2]\n",
	"Grid Engine":     "a1 2 all.q@a1 UNDEFINED\na2 1 all.q@a2 <NULL>\n",
	"rankfile":        "rank 2=a2 slot=1:0-2\nrank 0 = a1 slot=0:0,1\nRank 1=a1 slots=*\n",
	"srun -l":         " 2: a2\n00: a1\n 1: a1\n",
	"mpiexec -l":      "[1] a1\n[2] a2\n[0] a1\n",
	"Open MPI 4 tags": "[1,1]<stdout>:a1\n[1,2]<stdout>:a2\n[1,0]<stdout>:a1\n",
	"Open MPI 5 tags": "[prterun-a1-7@1,1]<stdout>: a1\n[prterun-a1-7@1,2]<stdout>: a2\n[prterun-a1-7@1,0]<stdout>: a1\n",
	"two columns":     "0\ta1\n2 a2\n1:a1\n",
	"CSV":             "Rank,Host name\n0,a1\n1,a1\n2,a2\n",
	"spreadsheet":     "\"rank\";\"node\"\n\"0\";\"a1\"\n1;\"a1\"\n2; a2\n",
	"sinfo":           "HOSTNAMES\na1\na1\na2\n",
	"from Windows":    "\ufeff\"a1\" slots=2\r\n'a2'\r\n",
}

func TestEveryFormGivesTheSameRanks(t *testing.T) {
	for name, text := range forms {
		path := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		f, err := Read(path)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		got := ""
		for _, e := range f.Entries {
			got += strings.Repeat(e.Host+" ", e.Ranks)
		}
		if got != "a1 a1 a2 " || f.Ranks != 3 {
			t.Errorf("%s gives %q", name, got)
		}
	}
}

var faults = map[string]string{
	"# nothing\n":                   "f gives no rank a host",
	"a slots=0":                     "f gives no rank a host",
	"a\nb slots=four":               `f:2: the count is "four"`,
	"a slots=-1":                    `f:1: the count is "-1"`,
	"a:99999999999":                 "f:1: the count is",
	"a:4194304\nb":                  "f:2: the file has over 4194304 ranks",
	"a slot=4":                      `f:1: "slot=4" is not a known option`,
	"a slots=":                      `f:1: "slots=" is not a known option`,
	"a:2 slots=4":                   "keep one",
	"a:b":                           `f:1: "a:b" is not a host`,
	"slots=4":                       "f:1: the line names no host",
	"a[1-":                          "f:1: \"a[1-\" has a bracket",
	"a[1-99999][1-99999]":           "too many names",
	"srun: job 7 queued\n0: a":      `f:1: "srun: job 7 queued" is not a host`,
	"0: a\n\nb":                     "f:3: of this line and line 1, only one names its rank",
	"0: a\n1: b\n0: c":              "f:3: rank 0 has a host already, from line 1",
	"rank 1=a\nrank 2=b":            "f:1: the lowest rank is 1: count the ranks from 0",
	"      4 a\n      4 b":          "if this is a count, write it as in node1 slots=4", // from uniq -c
	"a,4\nb,4":                      `f:1: a number in "a,4" could be`,
	"0,a,3":                         `f:1: a number in "a,3" could be`,
	"0 3\n1 3":                      `f:1: a number in "0 3" could be`,
	"0,3\n1,3":                      `f:1: a number in "0,3" could be`,
	"0: a\n99999999999999999999: b": "none for rank 1",
	"0: a:4":                        "f:1: rank 0 has \"a:4\", but needs one host",
	"0:":                            "f:1: the line names no host",
}

func TestFaultsAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range faults {
		if _, err := parse(text, "f"); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range forms {
		f.Add(text)
	}
	for text := range faults {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse(text, "f")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f") {
				t.Errorf("the error lacks its file: %v", err)
			}
			return
		}
		ranks := 0
		for _, e := range file.Entries {
			if e.Host == "" || e.Ranks < 1 || e.Line < 1 || file.IsRankfile && (e.Ranks != 1 || e.rank != ranks) {
				t.Fatalf("rank %d has %+v", ranks, e)
			}
			ranks += e.Ranks
		}
		if ranks != file.Ranks {
			t.Errorf("the entries have %d ranks of %d", ranks, file.Ranks)
		}
	})
}

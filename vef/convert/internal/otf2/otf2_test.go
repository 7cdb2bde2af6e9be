package otf2

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
)

// The events and the longest span of a location, after clock correction, are those of otf2-print.
func TestEventsAndTimesOfTheReferenceArchives(t *testing.T) {
	const data, attributeList = "../../../../../shared/data/", 6
	table, err := os.ReadFile(data + "expected-mpi.tsv")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs the reference traces: ", err)
	}
	archives := 0
	for line := range strings.Lines(string(table)) {
		f := strings.Split(line, "\t")
		if !strings.Contains(f[0], "/otf2/") || f[1] == "0" {
			continue
		}
		anchors, _ := filepath.Glob(data + f[0] + "/*.otf2")
		in, _ := input.Open(t.Context(), anchors[0], nil, func(float64) {})
		a := &archive{in: in, anchor: in.Path}
		if err := a.readAnchor(); err != nil {
			t.Fatal(err)
		} else if err := a.readDefinitions(); err != nil {
			t.Fatal(err)
		}
		var events, longest int64
		for _, locations := range a.threads {
			for _, location := range locations {
				first := int64(math.MaxInt64)
				err := a.scan(location, func(th *thread) bool {
					if th.kind != attributeList {
						events, first = events+1, min(first, th.time)
						longest = max(longest, th.time-first)
					}
					return true
				})
				if err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := fmt.Sprint(events, (&reader{archive: a}).nanoseconds(longest)); got != f[2]+" "+f[7] {
			t.Errorf("%s: %s, want %s %s", f[0], got, f[2], f[7])
		}
		archives++
	}
	if archives < 16 {
		t.Errorf("found only %d archives: %v", archives, err)
	}
}

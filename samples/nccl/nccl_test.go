package main

import (
	"math"
	"os"
	"testing"

	"github.com/vefkit/vefkit/netmodel/unit"
)

// The two systems differ from each other by up to 37%, so each size is held to the nearer.
func TestLargeAllreducesOnTwoServersAreNearAPublishedSystem(t *testing.T) {
	const data = "../../../shared/data/public/nccl-tests/measured/allreduce.tsv"
	if _, err := os.Stat(data); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("the published measurements are not beside this checkout:", err)
	}
	errors := map[unit.Size]float64{}
	for _, s := range systems[:twoServerSystems] {
		sizes, err := s.compare(t.Context(), data, 512<<20)
		if err != nil {
			t.Fatal(err)
		}
		for _, size := range sizes {
			if least, found := errors[size.Bytes]; !found || math.Abs(size.Excess()) < least {
				errors[size.Bytes] = math.Abs(size.Excess())
			}
		}
	}
	for bytes := unit.Size(512 << 20); bytes <= 8<<30; bytes *= 2 {
		if least, found := errors[bytes]; !found || least > 0.25 {
			t.Errorf("%v is off by %.1f%%; measured: %v", bytes, 100*least, found)
		}
	}
}

package cut_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/vef/convert"
)

const root = "../../../../"

// checkReal cuts a trace that vef-convert reads into three, at global collectives.
func checkReal(t *testing.T, path string) {
	out, report, err := convert.Convert(ctx, path, convert.Options{Between: "start,end"})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	whole := load(t, encode(out))
	if report.Format != "vef" {
		uncut, counts, _ := convert.Convert(ctx, path, convert.Options{})
		defer uncut.Close()
		original := load(t, encode(uncut))
		expect(t, "the ends of the whole", ends(t, whole), ends(t, original))
		if counts.Collectives["scan"] == 0 { // VEF has a scan as messages
			expect(t, "its sends", report.P2PBytes, counts.P2PBytes)
		}
		whole = original
	}
	var global []int64
	eachStep(whole, func(s *vef.Step) {
		if s.Collective && s.Call.Rank == 0 && len(s.Call.Tasks) == whole.Ranks() {
			global = append(global, s.ID)
		}
	})
	slices.Sort(global)
	a, b := global[len(global)/3], global[2*len(global)/3]
	for _, p := range checkSum(t, whole, fmt.Sprintf("start,G%d", a), fmt.Sprintf("G%d,G%d", a, b), fmt.Sprintf("G%d,end", b)) {
		if p.Warnings != nil {
			t.Errorf("%s: %q", p.Part, p.Warnings)
		}
	}
}

func TestSamplesAreTheSumOfTheirParts(t *testing.T) {
	for _, name := range []string{"dumpi-lulesh-8", "otf2-nas-is-8", "upc-heat-4"} {
		t.Run(name, func(t *testing.T) { checkReal(t, root+"samples/"+name) })
	}
}

// The sample is LULESH with 30 time steps, each of which exchanges the same halos on 8 ranks.
func TestElevenStepsOfLULESH(t *testing.T) {
	keepSteps := func(occurrences string) *convert.Report {
		out, report, err := convert.Convert(ctx, root+"samples/scorep-lulesh-8.tar.gz", convert.Options{Region: "step", Occurrences: occurrences})
		must(0, err)
		defer out.Close()
		expect(t, "buffered sends", play(t, load(t, encode(out))).Protocols[0].BufferedSends, 0)
		return report
	}
	all, part := keepSteps(""), keepSteps("10-20")
	expect(t, "sends", part.P2PSends*30, all.P2PSends*11)
	expect(t, "bytes", part.P2PBytes*30, all.P2PBytes*11)
	expect(t, "steps", part.Regions[0], convert.Region{Path: "step", Count: 88, PerRank: 11})
	expect(t, "collectives", fmt.Sprint(part.Collectives), "map[allreduce:88]")
	expect(t, "the recorded time is left out", part.RecordedPS, nil)
}

func TestReferenceTracesAreTheSumOfTheirParts(t *testing.T) {
	const data = root + "../shared/data/"
	if _, err := os.Stat(data); err != nil && os.Getenv("CI") == "" {
		t.Skipf("needs the reference traces: %v", err)
	}
	for _, name := range []string{
		"recorded/dumpi/sst-testmpi-4", "recorded/otf2/scorep5-amg-8", "recorded/otf2/scorep5-prk-rma-stencil-4",
		"recorded/gasnet-trace/upc132-lockperf-4", "recorded/gasnet-trace/ex-testbarrier-4",
		"recorded/gasnet-trace/upc132-collectives-4", "public/vef/resnet50-4.vef",
	} {
		t.Run(name, func(t *testing.T) { checkReal(t, data+name) })
	}
}

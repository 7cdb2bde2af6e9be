package analysis_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/vefkit/vefkit/analysis"
	"github.com/vefkit/vefkit/analysis/record"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Build a fabric, replay a trace of one message, and read the result back.
func Example() {
	ctx := context.Background()
	trace, err := vef.Load(ctx, strings.NewReader("VEF3 2 1 0 0 0 0 1000\n0 0 1 2000000 0 0 -1\n"), "one.vef")
	check(err)
	defer trace.Close()

	cfg, err := config.Preset("infiniband")
	check(err)
	check(cfg.Load("../samples/fabrics/reference.toml"))
	check(cfg.Set("job.0.hosts", "0,1023"))
	r, err := replay.New(cfg, trace)
	check(err)

	dir, err := os.MkdirTemp("", "run")
	check(err)
	defer os.RemoveAll(dir)
	_, err = record.Run(ctx, r, record.Options{Dir: dir})
	check(err)

	run, err := analysis.Open(dir)
	check(err)
	for m, err := range run.Messages() {
		check(err)
		fmt.Println(m.Bytes, "from host", m.SrcHost, "to host", m.DstHost, "in", m.Finish-m.Issue)
	}
	// Output: 2MB from host 0 to host 1023 in 170.1856us
}

package workloads_test

import (
	"io"
	"testing"
)

func BenchmarkGenerateAndEncode(b *testing.B) {
	for name, command := range map[string]string{
		"flows":  "flows hosts=10000 sizes=hadoop load=0.5 duration=4ms",
		"bursty": "flows hosts=10000 sizes=hadoop load=0.5 duration=4ms arrivals=on-off skew=1",
		"rpc":    "rpc hosts=10000 requests=100",
		"incast": "incast hosts=10000 queries=100",
	} {
		b.Run(name, func(b *testing.B) {
			var messages int64
			for b.Loop() {
				trace, report, err := spec(b, command).Generate(b.Context(), nil)
				if err != nil {
					b.Fatal(err)
				}
				must(0, trace.Encode(b.Context(), io.Discard))
				must(0, trace.Close())
				messages += report.Messages
			}
			b.ReportMetric(float64(messages)/b.Elapsed().Seconds()/1e6, "Mmessages/s")
		})
	}
}

package convert_test

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef/convert"
)

func TestARefusalQuotesNoSaturatedValue(t *testing.T) {
	const size, time = "the size in bytes is over 2^50,", "time in picoseconds is over 2^61,"
	const hugeCalc = "calc 4000000000000000"
	for _, c := range []struct {
		trace files
		opts  convert.Options
		want  string
	}{
		{trace: one("0 init|0 send 1 0 4611686018427387904 0|1 init|1 recv 0 0 4611686018427387904 0"), want: "in:2: " + size},
		{trace: one("0 bcast 1e30|1 bcast 1e30"), want: "size in bytes is over 2^50,"},
		{trace: one("0 scatterv 1e30 1e30 1 0|1 scatterv 0 0 1e30 0"), want: "size in bytes is over 2^50,"},
		{trace: one("0 compute 1e40|0 send 1 0 8|1 recv 0 0 8"), want: "in:2: the " + time},
		{trace: one("0 sleep 1e9|0 irecv 1 0 8|0 compute 1|0 waitall|1 send 0 0 8"), want: time},
		{trace: one("0 send 99999999999999999999 0 8|1 init"), want: `in:1: send: the destination is "99999999999999999999"`},
		{trace: one("num_ranks 1|rank 0 {|" + hugeCalc + "|}"), want: "in:3: the " + time},
		{trace: one("time,src,dst,bytes|0,0,1,1000000000000000"), opts: convert.Options{SizeScale: 1e6}, want: "2^50"},
		{trace: scoreP.archive("@4000000000000000|send 1 0 0 1", "recv 0 0 0 1"), want: "over 26 days after"},
		{trace: scoreP.archive("send 1 0 0 1|@4000000000000000|future", "recv 0 0 0 1"), want: "over 26 days after"},
		{trace: scoreP.archive("collective b4 0 0 0 4000000000000000000", "collective b4 0 0 0 1"), want: "size in bytes is over 2^50,"},
	} {
		if _, err := c.trace.convert(t, c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

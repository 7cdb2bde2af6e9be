//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestLossFromTheCommandLine(t *testing.T) {
	s := clitest.New(t)
	s.OK(`vef-gen incast --hosts 9 --size 300kB --queries 2 -o ./a.vef`)
	const change = " --set rate.control=dctcp --set link.delay=2us --set drop.policy=tail --force"
	for _, preset := range []string{"roce", "ethernet", "ndp"} {
		s.OK(`vef-replay ./a.vef --fabric $1 --set link.error_rate=0.01 -o ./$1 --threads 1
			vef-replay --config ./$1/config.toml -o ./again --force --threads 2
			cmp ./$1 ./again
			vef-replay ./a.vef --fabric $1 --set link.error_rate=0.01 -o ./changed`+change+`
			vef-replay --config ./$1/config.toml -o ./again`+change+`
			cmp ./changed ./again`, preset)
	}
	stdout, stderr, status := s.Run(`vef-replay ./a.vef --fabric ethernet --set link.error_rate=1 -o ./run --json`)
	if status != 1 || !strings.Contains(stdout, `"undelivered"`) || !strings.Contains(stderr, "a.vef: message 0, from host 0 to host") {
		t.Errorf("status %d\n%s%s", status, stdout, stderr)
	}
	if summary := s.OK("vef-analyze summary ./run"); !strings.Contains(summary, "168 timeouts") { // 21 for each of 8 requests
		t.Error(summary)
	}
}

//go:build unix

package e2e

import (
	"os"
	"regexp"
	"testing"
)

func TestWorkloadsPageRuns(t *testing.T) {
	s := newShell(t)
	s.ok(`cp -R "$ROOT/samples" .`)
	blocks := regexp.MustCompile("(?s)```(sh|toml)\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(root+"/docs/workloads.md"))), -1)
	for _, block := range blocks {
		if block[1] == "toml" {
			s.write("mix.toml", block[2])
			block[2] = "vef-gen mix mix.toml --set web.load=0.5 -o mix.vef"
		}
		s.ok(block[2])
	}
	if len(blocks) < 3 {
		t.Errorf("the page has %d examples", len(blocks))
	}
}

func TestGeneratorFlagsAndFiles(t *testing.T) {
	s := newShell(t)
	s.ok(`mkdir 'in é'; printf '0 0\r\n1000 100' >'in é/a.cdf'
		printf 'hosts = 4\n[[component]]\nkind = "flows"\nsizes = "a.cdf"\nduration = "9us"' >'in é/m.toml'
		vef-gen mix 'in é/m.toml' --seed 010 -o a.vef
		vef-gen --seed 10 flows -o b.vef --size 'in é/a.cdf' --duration=9us --hosts 4
		vef-gen mix 'in é/m.toml' -o c.vef.gz --set flows.sizes='in é/a.cdf' --set seed=10
		cmp a.vef b.vef; gzip -dc c.vef.gz | cmp - a.vef`)
	if got := s.ok("ls -A"); got != "a.vef\nb.vef\nc.vef.gz\nin é\n" {
		t.Errorf("the folder holds\n%s", got)
	}
}

//go:build unix

package e2e

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var genExample = regexp.MustCompile(`(?m)^ *(vef-gen .*) -o [a-z-]+\.vef\S*$`)

// The examples of every kind pass the check, with and without annotations. So
// that the tests stay short, they replay with the largest packets.
func TestGeneratorExamplesCheckAndReplay(t *testing.T) {
	for _, kind := range []string{"flows", "incast", "rpc", "storage", "shuffle", "training", "pattern", "mix"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			s.ok(`cp -R "$ROOT/samples" .`)
			var commands []string
			for _, match := range genExample.FindAllStringSubmatch(s.ok("vef-gen "+kind+" --help"), -1) {
				commands = append(commands, match[1])
			}
			if kind == "mix" {
				for _, path := range must(filepath.Glob(root + "/samples/workloads/*")) {
					commands = append(commands, "vef-gen mix samples/workloads/"+filepath.Base(path))
				}
			}
			if len(commands) < 2 {
				t.Fatalf("the examples are %q", commands)
			}
			const quickly = " --json --threads 1 --set packet.mtu=1MB --set switch.buffer=8MB"
			for _, command := range commands {
				made, checked := s.json(command+" -o a.vef.zst --json"), s.json("vef-analyze check a.vef.zst --json")
				if made.Collectives == 0.0 && (checked.Messages != made.Messages || checked.Bytes != made.Bytes) {
					t.Errorf("%s reports %+v, but holds %+v", command, made, checked)
				}
				s.ok(command + " --plain -o plain.vef; vef-analyze check plain.vef; ! grep -q '#' plain.vef")
				for _, replay := range []string{command + " -o - | vef-replay -", "vef-replay plain.vef"} {
					if got := s.json(replay + quickly); got.Status != "complete" || got.Bytes != checked.Bytes {
						t.Errorf("%s: %s gives %+v, want %+v", command, replay, got, checked)
					}
				}
			}
		})
	}
}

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
	for script, want := range map[string]string{
		"vef-gen":                 "say which kind",
		"vef-gen flow --hosts 4":  "must be one of flows",
		"vef-gen flows --hosts 4": "name the output",
		"vef-gen flows --hosts 4 --load 0 -o new.vef":                "--load is",
		"vef-gen flows 4 -o new.vef":                                 `"4" is not a flag's value`,
		"vef-gen flows --hosts 4 --json -o -":                        "both need standard output",
		"vef-gen mix missing.toml -o new.vef":                        "missing.toml",
		"vef-gen mix in*/m.toml --set web.load=1 -o new.vef":         "did you mean flows?",
		"vef-gen mix in*/m.toml -o in*/a.cdf":                        "is one of the input's files",
		"vef-gen rpc --hosts 4 --request-size in*/m.toml -o new.vef": `m.toml:1: "hosts" must be a number`,
	} {
		if stdout, stderr, status := s.run(script); status != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q, %q; want %s", script, status, stdout, stderr, want)
		}
	}
	if got := s.ok("ls -A"); got != "a.vef\nb.vef\nc.vef.gz\nin é\n" {
		t.Errorf("the folder holds\n%s", got)
	}
}

func TestReferenceSizeDistributions(t *testing.T) {
	data, s := referenceData(t), newShell(t)
	facts := map[string]map[string]string{}
	for line := range strings.Lines(string(must(os.ReadFile(data + "/expected-other.tsv")))) {
		if f := strings.Split(line, "\t"); strings.Contains(f[0], "/flow-size-cdf/") {
			if facts[f[0]] == nil {
				facts[f[0]] = map[string]string{}
			}
			facts[f[0]][f[1]] = f[2]
		}
	}
	if files := must(filepath.Glob(data + "/public/flow-size-cdf/*/*")); len(files) != len(facts) || len(files) == 0 {
		t.Errorf("%d files, and facts for %d", len(files), len(facts))
	}
	builtins := map[string]string{"WebSearch_distribution.txt": "web-search", "VL2_CDF.txt": "data-mining", "FbHdp_distribution.txt": "hadoop", "AliStorage2019.txt": "storage"}
	for path, fact := range facts {
		if fact["last_probability"] != "1.0" {
			if _, stderr, status := s.run(`vef-gen flows --hosts 4 --sizes "$1" -o a.vef`, data+"/"+path); status != 2 ||
				!strings.Contains(stderr, "ends at probability "+fact["last_probability"]) {
				t.Errorf("%s: status %d: %s", path, status, stderr)
			}
			continue
		}
		names, unit := []string{data + "/" + path}, 1.0
		if name := builtins[filepath.Base(path)]; name != "" {
			names = append(names, name)
		}
		if strings.Contains(path, "/ns2/") {
			unit = 1460
		}
		for option, keys := range map[string][]string{
			"": {"mean_" + fact["native_sampling"], "p50_native", "p99_native"}, "--sampling step": {"mean_step"}, "--sampling linear": {"mean_linear"},
		} {
			var got struct{ Sizes []map[string]any }
			must(0, json.Unmarshal([]byte(s.ok(`vef-gen sizes "$@" --json `+option, names...)), &got))
			for i, name := range names {
				for k, key := range keys {
					// The facts have three decimals for a mean, and one for a percentile.
					value := got.Sizes[i][[]string{"mean_bytes", "p50_bytes", "p99_bytes"}[k]].(float64) / unit
					if math.Abs(value-must(strconv.ParseFloat(fact[key], 64))) > []float64{0.00051, 0.051, 0.051}[k] {
						t.Errorf("%s %s: %s is %v, want %s", name, option, key, value, fact[key])
					}
				}
			}
		}
	}
}

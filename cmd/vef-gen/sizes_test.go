//go:build unix

package main

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestReferenceSizeDistributions(t *testing.T) {
	data, s := clitest.ReferenceData(t), clitest.New(t)
	facts := map[string]map[string]string{}
	for line := range strings.Lines(string(clitest.Must(os.ReadFile(data + "/expected-other.tsv")))) {
		if f := strings.Split(line, "\t"); strings.Contains(f[0], "/flow-size-cdf/") {
			if facts[f[0]] == nil {
				facts[f[0]] = map[string]string{}
			}
			facts[f[0]][f[1]] = f[2]
		}
	}
	if files := clitest.Must(filepath.Glob(data + "/public/flow-size-cdf/*/*")); len(files) != len(facts) || len(files) == 0 {
		t.Errorf("%d files, and facts for %d", len(files), len(facts))
	}
	builtins := map[string]string{"WebSearch_distribution.txt": "web-search", "VL2_CDF.txt": "data-mining", "FbHdp_distribution.txt": "hadoop", "AliStorage2019.txt": "storage"}
	for path, fact := range facts {
		if fact["last_probability"] != "1.0" {
			if _, stderr, status := s.Run(`vef-gen flows --hosts 4 --sizes "$1" -o ./a.vef`, data+"/"+path); status != 2 ||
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
			clitest.Must(0, json.Unmarshal([]byte(s.OK(`vef-gen sizes "`+strings.Join(names, `" "`)+`" --json `+option)), &got))
			for i, name := range names {
				for k, key := range keys {
					// The facts have three decimals for a mean, and one for a percentile.
					value := got.Sizes[i][[]string{"mean_bytes", "p50_bytes", "p99_bytes"}[k]].(float64) / unit
					if math.Abs(value-clitest.Must(strconv.ParseFloat(fact[key], 64))) > []float64{0.00051, 0.051, 0.051}[k] {
						t.Errorf("%s %s: %s is %v, want %s", name, option, key, value, fact[key])
					}
				}
			}
		}
	}
}

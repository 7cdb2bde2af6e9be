//go:build linux

package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// oversized returns small files that claim or hold too much, by name.
func oversized() map[string]string {
	const mebibyte = 1 << 20
	endless := func(pack func(string) string, start, unit string) string { // 2 GiB, in frames that follow each other
		return pack(start) + strings.Repeat(pack(strings.Repeat(unit, mebibyte/len(unit))), 2048)
	}
	numbered := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format+"\n", i)
		}
		return text.String()
	}
	const htsim = "Nodes 4194304\nTiers 2\nPodsize 4194304\nTier 0\nRadix_Down 2048\nRadix_Up 4096\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\n" +
		"Tier 1\nRadix_Down 2048\nDownlink_speed_Gbps 1\nDownlink_Latency_ns 1\n"
	const component = "[[component]]\nkind = 'flows'\nname = 'c%d'"
	return map[string]string{
		"line.gz": endless(gzipped, "1", "a"), "line.zst": endless(zstded, "1", "a"), "blank.zst": endless(zstded, "\n", "\n"),
		"window.zst":    "\x28\xb5\x2f\xfd\x00\x98\x09\x00\x00a",                                                            // one byte, in a window of 2^29
		"dictionary.xz": "\xfd\x37\x7a\x58\x5a\x00\x00\x04\xe6\xd6\xb4\x46\x02\x00\x21\x01\x22\x00\x00\x00\x82\x40\xac\xdc", // the headers of a block with one of 2^29
		"words.zst":     endless(zstded, "Nodes 4\nConnections 1\n", "1 "), "cells.zst": endless(zstded, "time,src,dst,bytes\n", ","),
		"quote.zst":        endless(zstded, "time,src,dst,bytes\n1,2,3,\"", "a\n"),
		"communicator.zst": zstded("VEF3 2 0 1 0 0 0 1000\nC0 " + strings.Repeat("1 ", 30*mebibyte)),
		"cables.zst":       zstded(strings.Repeat("a b\n", 8*mebibyte)), "numbers.zst": zstded(strings.Repeat("1\n", 8*mebibyte)),
		"keys.toml": strings.Repeat("a.a.a.a.a.a.a.a=1\n", 1<<18) + "a=1", "lists.toml": numbered(200, "job.%d.hosts = '0-4194303'"),
		"dots.toml": strings.Repeat("a.", 200_000) + "a = 1", "deep.toml": "a = " + strings.Repeat("[1,", 9000) + strings.Repeat("]", 9000),
		"name.toml": strings.Repeat("a", mebibyte) + " = 1", "digits.toml": "link.rate = '" + strings.Repeat("1", 100_000) + "Gbps'",
		"many.toml": "hosts = 2\n" + numbered(4097, component), "wide.toml": "hosts = 4194304\n" + numbered(200, component),
		"study.toml": "traces = ['" + root + "/samples/lulesh-8.vef']\n[vary]\nseed = '1-60000'\n'job.0.class' = [0, 1]",
		"huge.topo":  htsim,
	}
}

const (
	checkVEF      = "| vef-analyze check -"
	convertTo     = "vef-convert -o out.vef "
	showFabric    = "vef-fabric show "
	showFile      = showFabric + "--set topology.path="
	showRoutes    = showFabric + "--set topology.routes="
	showLanes     = showFabric + "--set topology.sl2vl="
	showKind      = showFabric + "--set topology.kind="
	replayWith    = `vef-replay "$LULESH" --set `
	generateFlows = "vef-gen flows -o out.vef --hosts "
	generateCDF   = generateFlows + "2 --sizes "
	generateMix   = "vef-gen mix -o out.vef "
	sweepTo       = "vef-sweep run -o out "
)

// crossed returns every command with every input.
func crossed(commands []string, inputs ...string) (scripts []string) {
	for _, command := range commands {
		for _, input := range inputs {
			scripts = append(scripts, command+input)
		}
	}
	return scripts
}

// pastLimits returns, for each row of the manual's table, commands that go past it.
func pastLimits() map[string][]string {
	var converters []string
	for _, format := range strings.Fields("dumpi-ascii gasnet simgrid-ti goal htsim ns3 coflow") {
		converters = append(converters, convertTo+"--format "+format+" ")
	}
	lines := []string{"line.gz", "line.zst", "/dev/zero"}
	return map[string][]string{
		"tasks of a trace":            {"echo VEF3 1000000000000000000 0 0 0 0 0 1000" + checkVEF, generateFlows + "1000000000000"},
		"ranks of a trace to convert": {"echo num_ranks 2097153 |" + convertTo + "-", `printf 'Nodes 2097153\nConnections 1' |` + convertTo + "-"},
		"messages of a trace": {
			"echo VEF3 2 1000000000000000000 0 0 0 0 1000" + checkVEF, "echo VEF3 2 0 0 1000000000000000000 0 0 1000" + checkVEF,
			generateFlows + "64 --duration 86400s", "vef-gen incast -o out.vef --hosts 100000 --queries 1000000000",
			"vef-gen training -o out.vef --hosts 8 --bucket 1 --gradients 1000TB",
		},
		"size of a message":     {`printf 'VEF3 2 1 0 0 0 0 1\n0 0 1 1125899906842625 0 0 -1'` + checkVEF},
		"time in a record":      {`printf 'VEF3 2 1 0 0 0 0 1\n0 0 1 0 0 2305843009213693953 -1'` + checkVEF},
		"simulated time":        {replayWith + "replay.compute_scale=1e9"},
		"highest traffic class": {`printf 'VEF3 1 0 0 0 0 0 1\n#@ annotations 1\n#@ label 0 class=256'` + checkVEF, replayWith + "job.0.class=256", generateFlows + "2 --class 256"},
		"hosts": append(crossed([]string{showKind}, "fat-tree --set topology.radix=8192 --set topology.levels=8", "k-ary-n-tree --set topology.arity=8192 --set topology.levels=8",
			"xgft --set topology.children=4194304,4194304 --set topology.parents=1,1", "dragonfly --set topology.groups=4194304", "slim-fly --set topology.q=8191",
			"megafly --set topology.groups=4194304", "torus --set topology.dimensions=4194304x4194304", "kns --set topology.dimensions=1000000000000",
		), replayWith+"job.0.hosts=16777215", "echo 2000000000 1 1 |"+showFile+"/dev/stdin"),
		"ports of a switch": append(crossed([]string{showFabric + "--set topology."}, "radix=1000000", "hosts=1000000", "arity=1000000", "leaves=1000000", "spines=1000000",
			"hosts_per_leaf=1000000", "switches_per_group=1000000", "global_links=1000000", "q=1000003", "hosts_per_switch=1000000", "oversubscription=1000000",
		), showKind+"hyperx --set topology.dimensions=1000000", showFile+"cables.zst"),
		"links": {showKind + "xgft --set topology.children=1,2048,2048 --set topology.parents=1,8,8", "echo 3 1 2000000000 |" + showFile + "/dev/stdin"},
		"memory for a fabric's state": {replayWith + "topology.kind=single-switch --set topology.hosts=8192 --set switch.architecture=voq " +
			"--set queues.count=60 --set switch.buffer=1MiB"},
		"hosts × switches of a topology's file":                 {showFile + "huge.topo", showFabric + "--hosts 1000000 --set routing.algorithm=updown"},
		"hosts under `voqsw` or `path2sl`":                      {showFabric + "--hosts 8193 --set queues.scheme=voqsw"},
		"lanes of a link":                                       {showFabric + "--set queues.count=65"},
		"virtual lanes for classes":                             {showFabric + "--set qos.classes=0-32"},
		"jobs with settings":                                    {showFabric + "--set job.65536.class=1"},
		"link events":                                           {showFabric + "--set link.event.4096.state=down"},
		"host types":                                            {showFabric + "--set host.type.4096.speed=2"},
		"numbers in a list such as `0-3,8`":                     crossed([]string{replayWith + "job.0.hosts=", replayWith + "series.ports=", generateFlows}, "0-999999999999"),
		"hosts of all jobs and types, or of a mix's components": {showFabric + "--fabric lists.toml", generateMix + "wide.toml"},
		"components of a mix":                                   {generateMix + "many.toml"},
		"a time given to `vef-gen`":                             {generateFlows + "2 --start 86401s"},
		"runs of a study":                                       {sweepTo + "study.toml"},
		"line of VEF":                                           crossed([]string{"vef-replay "}, lines...),
		"line of another trace, a topology or its tables": append(append(crossed(converters, lines[:2]...), crossed([]string{convertTo}, "words.zst", "cells.zst")...),
			crossed([]string{showFile, showRoutes, showLanes}, lines...)...),
		"line of a CDF":                    {"head -c 2000 /dev/zero |" + generateCDF + "/dev/stdin"},
		"file of a topology or its tables": {showFile + "blank.zst"},
		"file of a configuration":          {showFabric + "--config blank.zst"},
		"line of a configuration":          crossed([]string{showFabric + "--fabric ", showFabric + "--config "}, lines...),
		"file of a study":                  crossed([]string{sweepTo}, lines...),
		"keys of a TOML file":              {showFabric + "--fabric keys.toml"},
		"file of a benchmark's output":     {"vef-fabric calibrate -o out.toml blank.zst"},
		"file of a job's map":              {`vef-replay "$LULESH" --set job.0.map=blank.zst`},
		"ranks of a job's map":             {`echo 'n[1-3]:4000000' | vef-replay "$LULESH" --set job.0.map=/dev/stdin`},
		"file of a mix":                    crossed([]string{generateMix}, lines...),
		"file of a CDF":                    crossed([]string{generateCDF}, lines...),
		"points of a CDF":                  {generateCDF + "numbers.zst"},
		"window of a zstd frame":           crossed([]string{"vef-replay ", convertTo, showFile, showFabric + "--fabric ", generateMix, generateCDF}, "window.zst"),
		"dictionary of an xz block":        crossed([]string{"vef-replay ", convertTo, showFile, generateCDF}, "dictionary.xz"),
	}
}

var (
	limitRow   = regexp.MustCompile(`(?m)^\| (.+?) \| (\d[^|]*?) \|`)
	powerOfTwo = regexp.MustCompile(`^2\^(\d+)`)
)

// spelling returns a pattern for how a message gives a figure of the manual.
func spelling(figure string) string {
	if m := powerOfTwo.FindStringSubmatch(figure); m != nil {
		figure = strconv.Itoa(1 << must(strconv.Atoi(m[1])))
	}
	return `\b` + strings.NewReplacer(",", "", " ", " ?").Replace(figure) + `\b`
}

func TestInputPastALimitIsRefusedInLittleMemory(t *testing.T) {
	s := newShell(t)
	for name, content := range oversized() {
		s.write(name, content)
	}
	refused := func(want string, scripts ...string) {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			for _, script := range scripts {
				_, stderr, status := shell{t, s.dir}.run("ulimit -v 2097152; " + script)
				// A crash has status 2 as well, but a long message.
				if status != 2 || len(stderr) > 1000 || !regexp.MustCompile(want).MatchString(stderr) {
					t.Errorf("%s: status %d, want 2 and %s:\n%.500s", script, status, want, stderr)
				}
			}
		})
	}
	commands := pastLimits()
	for _, row := range limitRow.FindAllStringSubmatch(string(must(os.ReadFile(root+"/docs/limits.md"))), -1) {
		if commands[row[1]] == nil {
			t.Errorf("nothing tests the limit on %s", row[1])
		}
		refused(spelling(row[2]), commands[row[1]]...)
		delete(commands, row[1])
	}
	for what := range commands {
		t.Errorf("docs/limits.md lacks the limit on %s", what)
	}

	refused("ends after 0 of 5 messages", "echo VEF3 4194304 5 0 0 0 0 1000"+checkVEF)
	refused("ends among its communicators", "echo VEF3 4194304 0 4294967296 0 0 0 1000"+checkVEF)
	refused("lists task 1 twice", "vef-replay communicator.zst")
	refused("blocks for 0 of its 2097152 ranks", "echo num_ranks 2097152 |"+convertTo+"-")
	refused("no row ends within 8 MiB", convertTo+"quote.zst")
	refused("does not start like a DUMPI", "ulimit -f 1000; "+convertTo+"--format dumpi line.zst")
	refused("not the anchor", convertTo+"--format otf2 line.zst")
	refused("none of the formats", convertTo+"line.zst")
	refused("a device", convertTo+"/dev/zero")
	refused("zero bytes", "ulimit -f 1000; "+convertTo+"- </dev/zero")
	refused("starts with its counts", showFile+"numbers.zst")
	refused("over 32 deep", showFabric+"--fabric dots.toml", showFabric+"--fabric deep.toml")
	refused("over 256 bytes", showFabric+"--fabric name.toml")
	refused("must be a rate", showFabric+"--fabric digits.toml")
}

// Nearly all of its million messages wait at once. At their full size they would not fit.
func TestALargeAlltoallRunsInLittleMemory(t *testing.T) {
	const ranks = 1024
	s := newShell(t)
	members, lines := "C0", ""
	for rank := range ranks {
		members, lines = members+fmt.Sprint(" ", rank), lines+fmt.Sprintf("G0 C0 7 %d 1024 0 0 0 -1\n", rank)
	}
	s.write("a.vef", fmt.Sprintf("VEF3 %d 0 1 1 %[1]d 0 1000\n%s\n%s", ranks, members, lines))
	// The threads of a larger machine take address space too, and RoCE keeps a connection for each pair of ranks.
	for _, fabric := range []string{"infiniband", "roce"} {
		got := s.json("ulimit -v 2097152; GOMAXPROCS=16 vef-replay a.vef --json --fabric $1 -o $1", fabric)
		if got.Messages != ranks*(ranks-1) {
			t.Errorf("%s: got %+v", fabric, got)
		}
	}
	// A run that is stopped must unpack every message that was still waiting, to write its row.
	got := s.json("ulimit -v 2097152; vef-replay a.vef --json --set job.0.library=none --set replay.until=1us -o stopped")
	if got.Messages+got.Unfinished != ranks*(ranks-1) || got.Unfinished < ranks*(ranks-1)*9/10 {
		t.Errorf("stopped: got %+v", got)
	}
}

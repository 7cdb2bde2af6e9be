//go:build unix

package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const replayProof = `"status": "complete"`

// An input is a file in the bench's folder, which is made when it is first needed.
type input struct {
	path  string
	write func(context.Context) error
}

func (in input) prepare(ctx context.Context) error {
	if _, err := os.Stat(in.path); err == nil || in.write == nil {
		return err
	}
	return in.write(ctx)
}

// commandOutput returns the input that a command line of vefkit writes. The paths of from are its last arguments.
func (b *bench) commandOutput(name, line string, from ...input) input {
	words, path := strings.Fields(line), filepath.Join(b.dir, name)
	command := append([]string{b.vefkit(words[0]), "-o", path}, words[1:]...)
	return input{path, func(ctx context.Context) error {
		for _, in := range from {
			if err := in.prepare(ctx); err != nil {
				return err
			}
			command = append(command, in.path)
		}
		_, _, err := execute(ctx, b.dir, command...)
		return err
	}}
}

// generatedInput returns the input that the function write creates.
func (b *bench) generatedInput(name string, write func(path string) error) input {
	path := filepath.Join(b.dir, name)
	return input{path, func(context.Context) error { return write(path) }}
}

// replay returns a job of vef-replay that writes every table. fabric names a file of samples/fabrics, or is "".
func (b *bench) replay(name string, trace input, fabric, flags string) *job {
	command := []string{b.vefkit("vef-replay"), trace.path, "-o", "run", "--force", "--json"}
	command = append(command, strings.Fields(flags)...)
	if fabric != "" {
		command = append(command, "--fabric", filepath.Join(b.samples, "fabrics", fabric+".toml"))
	}
	if trace.path == "" {
		command[0] = ""
	}
	return &job{name: name, prepare: trace.prepare, command: command, proof: replayProof, proofCount: 1}
}

// peer returns a job that runs one of htsim's programs on a connection matrix with the given number of flows.
func (b *bench) peer(name, program string, matrix input, flows int, flags string) *job {
	flags = "-linkspeed 100000 -mtu 4000 -hop_latency 1 -strat ecmp_host " + flags
	path := ""
	if b.htsim != "" {
		path = filepath.Join(filepath.Dir(b.htsim), program)
	}
	return matrixJob(name+", "+program, path, matrix, flows, flags)
}

// matrixJob returns a job for a program of either htsim, which prints a line for each flow that it finishes.
func matrixJob(name, path string, matrix input, flows int, flags string) *job {
	command := append([]string{path, "-tm", matrix.path}, strings.Fields(flags)...)
	return &job{name: name, prepare: matrix.prepare, command: command, proof: "finished at", proofCount: flows}
}

// shortLinks states the delays of the jobs on the default fabric, so that a change of its preset leaves them alone.
const shortLinks = " --set=link.delay=100ns --set=switch.latency=100ns"

// replays returns the jobs in the order of a round, in which those that are compared run one after the other.
func (b *bench) replays() ([]*job, []target) {
	const (
		one = "--threads=1"
		// These jobs time the fabric, though their traces have a library.
		noCosts  = " --set=host.costs=none"
		lossless = " -paths 1 -queue_type lossless_input -pfc_thresholds 12 15 -q 1000 -end 5000"
		// 8 bytes from each of 1,024 hosts every 640 ns.
		tiny      = "vef-gen pattern uniform --hosts 1024 --size 8 --load 0.001 --arrivals periodic --duration "
		webSearch = "vef-gen flows --hosts 1024 --sizes web-search --load 0.5 --duration 1ms"
		training  = "vef-gen training --hosts 1024 --tensor 8 --pipeline 4 --gradients 1GB --forward 200ms --steps 1"
		bare      = " --set=job.0.library=none" + noCosts
		tree      = " --set=topology.radix=16 --set=topology.levels=3"
	)
	var (
		matrix      = input{path: filepath.Join(b.samples, "benchmark", "perm_1024.cm")}
		largeMatrix = b.generatedInput("perm_8192.cm", func(path string) error { return writePermutation(path, 8192) })
		reference   = b.commandOutput("reference.vef", "vef-convert", matrix)
		largeTrace  = b.commandOutput("large.vef", "vef-convert", largeMatrix)
		pingPong    = b.generatedInput("ping-pong.vef", func(path string) error { return writePingPong(path, 1e6) })

		webTrace   = b.commandOutput("web.vef", webSearch)
		trainTrace = b.commandOutput("training.vef", training)
		shortTrace = b.commandOutput("1M.vef", tiny+"625us")
		smallTrace = b.commandOutput("10M.vef.zst", tiny+"6250us")
		longTrace  = b.commandOutput("100M.vef.zst", tiny+"62500us")
		wideTrace  = b.commandOutput("wide.vef", "vef-gen pattern permutation --hosts 100000 --size 100kB")
		hugeTrace  = b.commandOutput("huge.vef", "vef-gen pattern permutation --hosts 1000000 --size 8KiB")
	)
	htsim := b.peer("Reference job", "htsim_roce", matrix, 1024, "-nodes 1024"+lossless)
	htsimNDP := b.peer("Reference job", "htsim_ndp", matrix, 1024, "-nodes 1024 -paths 128 -q 35 -cwnd 50 -end 1000")
	htsimUEC := matrixJob("Reference job with Ultra Ethernet, htsim_uec", b.htsimUEC, matrix, 1024, "-end 1000")
	htsimLarge := b.peer("8,192 hosts", "htsim_roce", largeMatrix, 8192, "-nodes 8192"+lossless)

	roce := b.replay("Reference job with PFC and ACKs", reference, "reference-roce", one)
	ndp := b.replay("Reference job with NDP", reference, "reference-ndp", one)
	uet := b.replay("Reference job with Ultra Ethernet", reference, "reference-uet", one)
	credit := b.replay("Reference job with credits", reference, "reference", one)
	large := b.replay("8,192 hosts with PFC and ACKs", largeTrace, "reference-roce", one+" --set=topology.radix=32")

	twoRoCE := b.replay("Reference job with PFC and ACKs, two threads", reference, "reference-roce", "--threads=2")
	two := b.replay("Reference job with credits, two threads", reference, "reference", "--threads=2")
	busy := b.replay("Reference job with credits, busy machine", reference, "reference", one)
	busyDefault := b.replay("Reference job with credits, busy machine, default threads", reference, "reference", "")
	sparse := b.replay("Ping-pong", pingPong, "reference", one+" --set=job.0.hosts=0,1023"+noCosts)
	sparseDefault := b.replay("Ping-pong, default threads", pingPong, "reference", "--set=job.0.hosts=0,1023"+noCosts)

	web := b.replay("Web search with DCQCN and DVL", webTrace, "",
		one+" --fabric=roce --set=link.delay=1us --set=switch.latency=300ns"+
			" --set=isolation.scheme=dvl"+tree)
	webRoCE := b.replay("Web search on roce", webTrace, "", one+" --fabric=roce"+tree+bare)
	webIB := b.replay("Web search on infiniband", webTrace, "", one+" --fabric=infiniband"+tree+bare)
	recordedIB := b.replay("Real trace on infiniband", input{path: b.trace}, "", one+" --fabric=infiniband")
	recordedRoCE := b.replay("Real trace on roce", input{path: b.trace}, "", one+" --fabric=roce")
	train := b.replay("Training on 1,024 hosts", trainTrace, "", one+bare)
	rails := b.replay("Training under NCCL on h100-rails", trainTrace, "", one+" --fabric=h100-rails")
	short := b.replay("1 M messages of 8 bytes", shortTrace, "reference", one)
	small := b.replay("10 M messages of 8 bytes", smallTrace, "reference", one)
	long := b.replay("100 M messages of 8 bytes", longTrace, "reference", one)
	wide := b.replay("100,000 hosts", wideTrace, "", one+shortLinks+" --set=topology.radix=74 --set=topology.levels=3")
	huge := b.replay("1,000,000 hosts", hugeTrace, "", one+shortLinks)

	htsimLarge.once, long.once, huge.once, busy.busy, busyDefault.busy = true, true, true, true, true
	jobs := []*job{
		htsim, roce, twoRoCE, credit, two, ndp, htsimNDP, uet, htsimUEC, htsimLarge, large,
		busy, busyDefault, sparse, sparseDefault,
		web, webRoCE, webIB, recordedIB, recordedRoCE, train, rails, wide, huge, short, small, long,
	}
	over := func(a, b *job, of metric) series { return ratio(a, of, b, of) }
	// gain adds the baseline's run of a job just before ours, and returns its figure over ours.
	gain := func(ours *job, of metric, flags string) series {
		theirs := b.onBaseline(ours, flags)
		jobs = slices.Insert(jobs, slices.Index(jobs, ours), theirs)
		return over(theirs, ours, of)
	}
	inReferenceHops := func(j *job, of metric) series { return ratio(j, of, credit, cpuPerHop) }
	targets := []target{
		{"Reference job with PFC and ACKs: times less CPU than `htsim_roce`", over(htsim, roce, cpu), atLeast(15)},
		{"The same: its share of htsim's memory", over(roce, htsim, memory), atMost(0.5)},
		{"Reference job with credits: times less CPU than `htsim_roce`", over(htsim, credit, cpu), atLeast(25)},
		{"Reference job with NDP: times less CPU than `htsim_ndp`", over(htsimNDP, ndp, cpu), atLeast(12)},
		{"Reference job with Ultra Ethernet: times less CPU than `htsim_uec`", over(htsimUEC, uet, cpu), atLeast(12)},
		{"8,192 hosts: times less CPU than `htsim_roce`", over(htsimLarge, large, cpu), atLeast(15)},
		{"The same: its share of htsim's memory", over(large, htsimLarge, memory), atMost(0.2)},
		{"Reference job with PFC and ACKs: times less CPU than the baseline", gain(roce, cpu, ""), atLeast(2)},
		{"Reference job with credits: the same", gain(credit, cpu, ""), atLeast(1.5)},
		{"Reference job with NDP: the same", gain(ndp, cpu, ""), atLeast(1.5)},
		{
			"Web search on `roce`: times less CPU for a hop than the baseline",
			gain(webRoCE, cpuPerHop, firstReleaseRoCE), atLeast(1.5),
		},
		{"Web search on `infiniband`: the same", gain(webIB, cpuPerHop, ""), atLeast(1.5)},
		{"1 M messages of 8 bytes: times less CPU than the baseline", gain(short, cpu, ""), atLeast(1.5)},
		{"Real trace with default settings on `infiniband`: the same", gain(recordedIB, cpu, ""), atLeast(15)},
		{"Real trace with default settings on `roce`: the same", gain(recordedRoCE, cpu, firstReleaseRoCE), atLeast(5)},
		{"Training on 1,024 hosts as bare flows: the same", gain(train, cpu, ""), atLeast(5)},
		{"Two threads with PFC and ACKs: times less wall time than one", over(roce, twoRoCE, wall), atLeast(1.7)},
		{"Two threads with credits: the same", over(credit, two, wall), atLeast(1.7)},
		{"Default threads on a busy machine: wall time over one thread's", over(busyDefault, busy, wall), atMost(1.1)},
		{"Default threads on a sparse trace: the same", over(sparseDefault, sparse, wall), atMost(1.1)},
		{"Web search with DCQCN and DVL: CPU for a hop, in reference hops", inReferenceHops(web, cpuPerHop), atMost(3)},
		{
			"10 M messages of 8 bytes: CPU for a message, in reference hops",
			inReferenceHops(small, cpuPerMessage), atMost(15),
		},
		{
			"Training under NCCL: CPU for a hop, with a message as 15, in reference hops",
			inReferenceHops(rails, cpuPerWeightedHop), atMost(1),
		},
		{"The same: peak MB", values(rails, memory), atMost(2000)},
		{"100,000 hosts: peak MB", values(wide, memory), atMost(2000)},
		{"1,000,000 hosts: peak MB", values(huge, memory), atMost(4000)},
		{"100 M messages: peak MB", values(long, memory), atMost(500)},
		{"The same: CPU over that of 10 M", over(long, small, cpu), atMost(11)},
	}
	return jobs, targets
}

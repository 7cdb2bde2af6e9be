//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// tools returns the jobs of -tools: generating, analysing, converting, and replaying MPI traces.
func (b *bench) tools() []*job {
	// Both the total and the component's count must start with the given digits.
	generate := func(name, digits, args string) *job {
		command := append([]string{b.vefkit("vef-gen"), "--hosts", "10000", "--json"}, strings.Fields(args)...)
		return &job{name: "Generate " + name, command: command, proof: `"messages": ` + digits, proofCount: 2}
	}
	rpcs := b.commandOutput("rpcs.vef", "vef-gen rpc --hosts 1000 --requests 10000")
	run := b.commandOutput("rpcs", "vef-replay", rpcs)
	analyze := func(proof string, args ...string) *job {
		command := append([]string{b.vefkit("vef-analyze")}, append(args, run.path)...)
		name := "Analyze 20 M messages: " + args[0]
		return &job{name: name, prepare: run.prepare, command: command, proof: proof, proofCount: 1}
	}
	const flows = "flows --sizes hadoop --load 0.5 --duration 96.45ms "
	return append([]*job{
		generate("50 M flows", "500", flows+"-o made.vef"),
		generate("50 M flows, zstd", "500", flows+"-o made.vef.zst"),
		generate("50 M RPC messages", "50000000,", "rpc --requests 2500 -o made.vef"),
		analyze(`"groups": 10000000,`, "summary", "--json"),
		analyze("time of 20,000,000 messages", "explain"),
		analyze("time of 20,000,000 messages", "report", "-o", "-"),
	}, append(b.conversions(), b.mpiReplays()...)...)
}

// These are the steps in which a ring of 16 ranks makes 1 and 10 million calls.
const shortRing, longRing = 1e6 / 16 / callsPerStep, 1e7 / 16 / callsPerStep

// mpiReplays returns the replays of the ring program: with eager messages at two lengths, and by rendezvous.
func (b *bench) mpiReplays() (jobs []*job) {
	for _, p := range []ring{{16, shortRing, 1000}, {16, longRing, 1000}, {16, shortRing, 16384}} {
		name := fmt.Sprint("ring-", p.steps, "-", p.bytes)
		recorded := b.generatedInput(name, func(folder string) error {
			return errors.Join(os.Mkdir(folder, 0o777), p.writeDUMPI(folder))
		})
		trace := b.commandOutput(name+".vef", "vef-convert", recorded)
		title := fmt.Sprintf("Replay %.1f M calls with messages of %d bytes", p.millionCalls(), p.bytes)
		jobs = append(jobs, b.replay(title, trace, "", "--threads=1"+shortLinks))
	}
	return jobs
}

// conversions returns a job for each binary format and size. Each may have 256 files open.
func (b *bench) conversions() (jobs []*job) {
	for _, format := range []string{"DUMPI", "OTF2"} {
		for _, p := range []ring{{16, shortRing, 1000}, {16, longRing, 1000}, {4096, 250, 1000}} {
			folder, write := filepath.Join(b.dir, fmt.Sprint(format, p.ranks, "-", p.steps)), p.writeDUMPI
			if format == "OTF2" {
				write = p.writeOTF2
			}
			jobs = append(jobs, &job{
				name:    fmt.Sprintf("Convert %s, %.1f M calls on %d ranks", format, p.millionCalls(), p.ranks),
				prepare: func(context.Context) error { return errors.Join(os.Mkdir(folder, 0o777), write(folder)) },
				command: []string{
					"sh", "-c", `ulimit -n 256 && exec "$@"`, "sh",
					b.vefkit("vef-convert"), folder, "-o", "made.vef", "--json",
				},
				proof: fmt.Sprintf(`"p2p_sends": %d,`, p.ranks*p.steps), proofCount: 1,
			})
		}
	}
	return jobs
}

package tester

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/analysis/internal/randommpi"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
	"github.com/vefkit/vefkit/workloads"
)

// A trial is one random case.
type trial struct {
	*testing.T
	menu    *menu
	random  *rand.Rand
	config  config.Config
	traces  []*vef.Trace
	reports []*workloads.Report // by job; nil for an MPI trace
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// settle picks one alternative for each setting of a choice, and hands them to set.
func (t *trial) settle(choice string, set func(key, value string) error) (settled string, _ error) {
	for setting := range strings.FieldsSeq(choice) {
		key, values, _ := strings.Cut(setting, "=")
		value := pick(t.random, strings.Split(values, "|")...)
		if err := set(key, value); err != nil {
			return "", err
		}
		settled += " " + key + "=" + value
	}
	return settled, nil
}

// A menu has the choices from which a trial is drawn.
type menu struct {
	presets, topologies, mechanisms, details, generators []string
	mostHosts, mostDetails                               int      // of a job, and that are tried
	classes                                              string   // of a job
	always                                               []string // one of these is tried last, if there are any
	linkEvents                                           float64  // the share of the cases that have some
}

var everything = &menu{
	presets: config.Presets(), topologies: topologies, mechanisms: mechanisms, details: details, generators: generators,
	mostHosts: math.MaxInt, mostDetails: 24, classes: "0|0|0|1|2", linkEvents: 0.25,
}

// todaysTransports has the mechanisms that depend on the order of packets and replies, under failures.
var todaysTransports = &menu{
	presets: []string{"uet", "uet", "uet", "roce", "ethernet", "infiniband"}, topologies: topologies,
	mechanisms: mechanisms, details: details, generators: generators,
	mostHosts: math.MaxInt, mostDetails: 12, classes: "0|0|0|1", linkEvents: 0.5,
	always: []string{
		"rate.control=nscc|rccc|nscc+rccc|hpcc|swift",
		"rate.control=nscc|rccc|nscc+rccc|swift|ndp transport.recovery=uet|selective " +
			"routing.algorithm=spray-oblivious|spray-bitmap|spray-reps|spray-mixed|flowlet",
	},
}

func newTrial(test *testing.T, from *menu, seed int) *trial {
	t := &trial{T: test, menu: from, random: rand.New(rand.NewPCG(uint64(seed), 0))}
	preset := pick(t.random, from.presets...)
	t.config = must(config.Preset(preset))
	settings := must(t.settle(pick(t.random, from.topologies...)+" seed=1|2|3|4", t.config.Set))
	hosts := 4 + t.random.IntN(40)
	fabric, err := netmodel.NewFabric(t.config, hosts)
	if err != nil && strings.Contains(err.Error(), "no whole number of servers") { // of the preset
		settings += must(t.settle("server.gpus=1", t.config.Set))
		fabric, err = netmodel.NewFabric(t.config, hosts)
	}
	hosts = must(fabric, err).Topology().Hosts()
	for jobs := pick(t.random, 1, 1, 2); jobs > 0; jobs-- {
		t.addJob(min(max(hosts/jobs-t.random.IntN(3), 2), from.mostHosts), hosts)
		hosts -= t.traces[len(t.traces)-1].Ranks()
		if hosts < 2 {
			break
		}
	}
	try := func(choice string) {
		c := t.config
		c.Jobs, c.Host.Types = append([]config.Job{}, c.Jobs...), append([]config.HostType{}, c.Host.Types...)
		settled := must(t.settle(choice, c.Set))
		if _, err := replay.New(c, t.traces...); err == nil {
			t.config, settings = c, settings+settled
		}
	}
	for range t.random.IntN(10) {
		try(pick(t.random, from.mechanisms...))
	}
	for range t.random.IntN(from.mostDetails) {
		try(pick(t.random, from.details...))
	}
	if from.always != nil {
		try(pick(t.random, from.always...))
	}
	if t.random.Float64() < from.linkEvents && fabric.Topology().Switches() > 0 {
		try(t.drawLinkEvents(fabric.Topology()))
	}
	t.Log("preset=" + preset + settings)
	return t
}

// addJob draws until a workload suits so many hosts. A sample may take more, up to most.
func (t *trial) addJob(hosts, most int) {
	for {
		kind, choice, _ := strings.Cut(pick(t.random, t.menu.generators...), " ")
		if kind == "sample" {
			if trace := must(vef.LoadFile(t.Context(), "../../../samples/"+choice)); t.add(trace, nil, most) {
				t.Log(choice)
				return
			}
			continue
		}
		if kind == "mpi" {
			t.Log("a random MPI program")
			t.add(t.load(must(randommpi.Write(t.random, min(hosts, 24), pick(t.random, 60, 400))), kind), nil, most)
			return
		}
		spec := must(workloads.New(kind))
		settings := must(t.settle(fmt.Sprintf("%s hosts=%d seed=%d class=%s", choice, hosts, t.random.IntN(1000), t.menu.classes), spec.Set))
		w, report, err := spec.Generate(t.Context(), nil)
		if err != nil {
			continue
		}
		if t.add(t.load(w, kind), report, most) {
			t.Log(kind + settings)
			return
		}
	}
}

func (t *trial) load(w *vef.Writer, name string) *vef.Trace {
	trace := must(w.Load(t.Context(), name))
	must(0, w.Close())
	return trace
}

func (t *trial) add(trace *vef.Trace, report *workloads.Report, most int) bool {
	t.Cleanup(func() { trace.Close() })
	if trace.Ranks() > most {
		return false
	}
	t.traces, t.reports = append(t.traces, trace), append(t.reports, report)
	return true
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

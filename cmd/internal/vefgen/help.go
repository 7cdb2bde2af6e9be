package vefgen

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/workloads"
)

const overview = `In an open loop, messages start at fixed times that give a load. In a closed
loop they wait for each other, so a slower fabric slows the workload. The same
seed gives the same file.

Examples:
  vef-gen flows --hosts 64 --sizes web-search --load 0.3 --duration 10ms -o web.vef.zst
  vef-gen incast --hosts 33 --size 64KiB --queries 20 -o - | vef-replay -
  vef-gen mix samples/workloads/web-search-incast.toml -o mix.vef.zst
  vef-gen training --help`

const sizesHelp = `SIZES is a size such as 4KiB; web-search, data-mining, hadoop or storage;
uniform:MIN,MAX, lognormal:MEAN,SIGMA or pareto:MEAN,SHAPE[,MAX]; or a CDF file
as HPCC, TrafficGenerator, ns-2 or Homa's simulator reads it, or with titles such
as "size (kB),cdf".
`

const delayHelp = "DELAY is a time such as 10us, or exponential:MEAN.\n"

const sizesExamples = `
Examples:
  vef-gen sizes
  vef-gen sizes hadoop pareto:100kB,1.05,1GB --json`

const mixHelp = `SPEC.toml may set seed, and hosts, rate and duration for all components. Each
[[component]] has a kind, and that kind's flags as keys:

  hosts = 128
  duration = "10ms"

  [[component]]
  name = "web"
  kind = "flows"
  load = 0.3

  [[component]]
  kind = "incast"
  hosts = "0-63"
  class = 1
  start = "2ms"
  fan_in = 60

Examples:
  vef-gen mix samples/workloads/web-search-incast.toml -o mix.vef.zst
  vef-gen mix samples/workloads/web-search-incast.toml --set web.load=0.5 --seed 2 -o mix.vef.zst`

// examples holds the examples in the help of each kind of traffic. The tests run them.
var examples = map[string]string{
	"flows": `
  vef-gen flows --hosts 64 --sizes web-search --load 0.3 --rate 100Gbps --duration 10ms -o web.vef.zst
  vef-gen flows --hosts 64 --sizes hadoop --arrivals on-off --rack-size 16 --rack-share 75% --skew 1 -o hadoop.vef`,
	"incast": `
  vef-gen incast --hosts 33 --size 64KiB --queries 20 --service-time exponential:20us -o queries.vef
  vef-gen incast --hosts 128 --fan-in 60 --size 500kB --load 2% --duration 100ms -o bursts.vef`,
	"rpc": `
  vef-gen rpc --hosts 32 --outstanding 8 --requests 1000 --service-time 5us -o rpc.vef
  vef-gen rpc --hosts 32 --servers 4 --reply-size lognormal:8kB,1 --duration 1ms -o rpc.vef`,
	"storage": `
  vef-gen storage --hosts 48 --servers 16 --write-share 30% --replicas 3 -o storage.vef
  vef-gen storage --hosts 16 --size 1MiB --write-share 1 --replication chain --requests 20 -o writes.vef`,
	"shuffle": `
  vef-gen shuffle --hosts 32 --mappers 32 --reducers 32 --size 200kB --map-time 1ms -o shuffle.vef
  vef-gen shuffle --hosts 64 --mappers 8 --reducers 4 --size hadoop --load 0.4 -o coflows.vef`,
	"training": `
  vef-gen training --hosts 16 --gradients 100MB --bucket 25MiB --forward 10ms -o data-parallel.vef
  vef-gen training --hosts 64 --tensor 4 --pipeline 4 --experts 4 --microbatches 8 --steps 2 -o moe.vef
  vef-gen training --hosts 16 --shard all --layers 12 --steps 2 -o fsdp.vef
  vef-gen training --hosts 32 --shard 8 --gradients 200MB --parameters 100MB --steps 2 -o hybrid.vef`,
	"collective": `
  vef-gen collective --hosts 16 --op allreduce --size 256MiB --iterations 1 -o allreduce.vef
  vef-gen collective --hosts 32 --op reduce-scatter --size 8MiB -o reduce-scatter.vef`,
	"pattern": `
  vef-gen pattern permutation --hosts 1024 --size 2MB -o permutation.vef
  vef-gen pattern uniform --hosts 64 --load 0.6 --size 4KiB --duration 1ms -o uniform.vef
  vef-gen pattern hot-spot --hosts 64 --load 0.5 --hot-share 25% --hot-start 1ms --hot-duration 2ms -o hot.vef
  vef-gen pattern halo --hosts 12 --grid 256x256x256 --work 20ms --steps 50 -o halo.vef`,
}

// A namedValueFlag shows a placeholder for its value in the help, such as SIZES. A plain flag can do that only if its
// usage text has the word in backquotes.
type namedValueFlag struct {
	*cli.StringFlag
	value string
}

func parameterFlag(p workloads.Parameter) cli.Flag {
	flag := &cli.StringFlag{Name: p.Name, Aliases: p.Aliases, Usage: p.Usage}
	flag.DefaultText = strings.Trim(p.Default, "()")
	return namedValueFlag{flag, p.Value}
}

func (f namedValueFlag) String() string {
	_, usage, _ := strings.Cut(f.StringFlag.String(), "\t")
	return "--" + strings.Join(f.Names(), ", --") + " " + f.value + "\t" + usage
}

func usageText(kind workloads.Kind) string {
	name := kind.Name
	if name == "pattern" {
		name += " NAME"
	}
	return "vef-gen " + name + " --hosts N [options] -o OUT.vef[.zst|.gz]"
}

// describe explains the kinds of value that a kind's flags take, and gives its examples.
func describe(kind workloads.Kind) (text string) {
	takes := func(value string) bool {
		return slices.ContainsFunc(kind.Parameters(), func(p workloads.Parameter) bool { return p.Value == value })
	}
	if takes("SIZES") {
		text = sizesHelp
	}
	if takes("DELAY") {
		text += delayHelp
	}
	return strings.TrimLeft(text+"\nExamples:"+examples[kind.Name], "\n")
}

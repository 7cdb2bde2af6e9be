package workloads_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef"
)

// smallComponents holds every kind, in every mode, for 8 hosts.
var smallComponents = []string{
	`kind="flows" sizes="uniform:1,9kB" duration="20us" skew=1`,
	`kind="flows" sizes="2kB" duration="20us" arrivals="on-off" on="2us" off="3us"`,
	`kind="incast" fan_in=3 size="2kB" load=0.2 duration="20us"`,
	`kind="incast" fan_in=4 size="2kB" queries=3`,
	`kind="incast" fan_in=4 size="2kB" queries=3 aggregators=3 service_time="exponential:1us"`,
	`kind="rpc" requests=7 service_time="exponential:2us"`,
	`kind="rpc" requests=7 servers=2 outstanding=1 request_size=0`,
	`kind="storage" requests=7 size="3kB" service_time="1us" write_share=0.5`,
	`kind="storage" requests=7 size="3kB" service_time="1us" write_share=0.5 replication="chain" servers=3`,
	`kind="shuffle" size="1kB" coflows=2 map_time="exponential:1us"`,
	`kind="shuffle" size="1kB" coflows=2 mappers=7 reducers=5 drivers=3 reduce_time="1us"`,
	`kind="shuffle" size="1kB" load=0.3 duration="20us"`,
	`kind="training" steps=2 forward="2us" gradients="30kB" bucket="8kB"`,
	`kind="training" steps=2 forward="2us" gradients="30kB" bucket="8kB" allreduce="after"`,
	`kind="training" steps=2 forward="9us" gradients="30kB" bucket="4kB" tensor=2 pipeline=2 experts=2 layers=3 microbatches=3 activations="1kB"`,
	`kind="training" steps=2 forward="2us" gradients="30kB" shard="all" layers=3`,
	`kind="training" steps=2 forward="9us" gradients="30kB" shard=2 pipeline=2 experts=2 layers=3 activations="1kB"`,
	`kind="collective" op="reduce-scatter" size="8kB" iterations=2`,
	`kind="pattern" pattern="all-to-all" size="1kB"`,
	`kind="pattern" pattern="hot-spot" size="1kB" load=0.2 duration="20us" hot_start="5us"`,
	`kind="pattern" pattern="halo" steps=3 work="8us" grid="8x8x8"`,
}

func mixOf(components ...string) string {
	text := "hosts=10\n"
	for _, c := range components {
		text += "[[component]]\n" + strings.ReplaceAll(c, " ", "\n") + "\n"
	}
	return text
}

func drawComponents(t *rapid.T) (all []string) {
	for i := range rapid.IntRange(1, 4).Draw(t, "components") {
		all = append(all, fmt.Sprintf(`%s name="c%d" class=%[2]d hosts=%q start="%dns"`, rapid.SampledFrom(smallComponents).Draw(t, "kind"), i,
			rapid.SampledFrom([]string{"8", "2-9", "9,7,5,3,1,0,2,4"}).Draw(t, "hosts"), rapid.SampledFrom([]int{0, 0, 3000}).Draw(t, "start")))
	}
	return all
}

// Any mix runs to its end with the reported traffic: on any number of threads, and as plain VEF3.
func TestRandomMixesReplay(t *testing.T) {
	const fabric = "topology.radix=4 topology.levels=3 host.slots=2 job.0.placement=spread " + bare
	rapid.Check(t, func(rt *rapid.T) {
		text := mixOf(drawComponents(rt)...)
		m := generate(t, text)
		if again := generate(t, text); !bytes.Equal(m.text, again.text) {
			rt.Fatal("the same seed gives other bytes")
		}
		if notes, ok := bytes.CutPrefix(m.text, m.plain); !ok || bytes.Contains(m.plain, []byte("#")) || !bytes.HasPrefix(notes, []byte("#@")) {
			rt.Fatal("the plain trace is not the same without its annotations")
		}
		one := replayText(t, m.text, fabric, 1)
		if two := replayText(t, m.text, fabric, 2); !slices.Equal(one.Messages, two.Messages) || !slices.Equal(one.Collectives, two.Collectives) {
			rt.Fatal("two threads give other rows")
		}
		for class, c := range m.Components {
			var messages, size int64
			for _, row := range one.Messages {
				if row.Component == c.Name && row.Class == class && row.Kind == "p2p" {
					messages, size = messages+1, size+int64(row.Bytes)
				}
			}
			if messages != c.Messages || size != int64(c.Bytes) {
				rt.Fatalf("%d messages of %d bytes replay, but the report has %+v", messages, size, c)
			}
		}
		if plain := replayText(t, m.plain, fabric+"replay.eager_limit=1kB", 1); plain.Summary.Bytes != one.Summary.Bytes {
			rt.Fatalf("the plain trace moves %d bytes, not %d", plain.Summary.Bytes, one.Summary.Bytes)
		}
	})
}

// Where messages do not slow each other, even their times must stay.
func TestAddingAComponentLeavesTheOthersAlone(t *testing.T) {
	rowsOf := func(components []string, keepIDs bool) (rows []string) {
		for _, m := range generate(t, mixOf(components...)).replay(instant + bare).Messages {
			m.ReleasedBy, m.Collective, m.Region, m.Occurrence = 0, 0, "", 0
			if !keepIDs || m.Kind != "p2p" {
				m.ID = 0
			}
			if m.Component != "new" {
				rows = append(rows, fmt.Sprint(m))
			}
		}
		slices.Sort(rows)
		return rows
	}
	rapid.Check(t, func(rt *rapid.T) {
		before := drawComponents(rt)
		at := rapid.IntRange(0, len(before)).Draw(rt, "place")
		after := slices.Insert(slices.Clone(before), at, rapid.SampledFrom(smallComponents).Draw(rt, "new")+` name="new" hosts=8`)
		if last := at == len(before); !slices.Equal(rowsOf(before, last), rowsOf(after, last)) {
			rt.Fatalf("the messages differ in\n%s", mixOf(after...))
		}
	})
}

func TestSeedsAndNamesGiveTheirOwnDraws(t *testing.T) {
	const flows = "flows hosts=8 duration=1ms sizes=hadoop "
	base := generate(t, flows).plain
	if bytes.Equal(base, generate(t, flows+"seed=2").plain) || bytes.Equal(base, generate(t, flows+"name=other").plain) {
		t.Error("another seed or name gives the same trace")
	}
	if !bytes.Equal(base, generate(t, "duration=\"1ms\"\n[[component]]\nkind=\"flows\"\nhosts=8\nsizes=\"hadoop\"").plain) {
		t.Error("a mix of one differs from the component alone")
	}
}

func TestMixWindowsAndLoads(t *testing.T) {
	m := generate(t, `Hosts = 8
		RATE = "8Gbps"
		duration = "4ms"
		[[Component]]
		Kind = "Flows"
		size = 100
		load = 0.02
		start = "1ms"
		[[Component]]
		kind = "pattern"
		hosts = [0, 1, 2, 3]
		size = 100
		load = "4%"
		duration = "1ms"`)
	equal(t, "the agents, which open loops do not need", m.Agents, 0)
	near(t, "the asked load", *m.AskedLoad, (0.02*8*3+0.04*4*1)/(8*4), 1e-12)
	near(t, "the realised load", *m.RealisedLoad, float64(m.Bytes)/(8*4e6), 1e-12)
	rows := replayText(t, m.text, simple, 1).Messages
	slices.SortFunc(rows, func(a, b replay.Message) int { return cmp.Compare(a.Issue, b.Issue) })
	for _, row := range rows {
		if early := row.Issue < 1000*us; early != (row.Component == "pattern") || early && max(row.SrcTask, row.DstTask) > 3 {
			t.Fatalf("%+v", row)
		}
	}
	near(t, "the last issue", float64(rows[len(rows)-1].Issue/us), 3995, 5)
}

func TestBadSpecsAreRefused(t *testing.T) {
	const part = "hosts=8\n[[component]]\nkind=\"flows\"\n"
	for text, want := range map[string]string{
		"flow hosts=8":                             "must be one of flows, incast",
		"flows":                                    "--hosts is missing",
		"flows hosts=1":                            "--hosts is 1, but must be at least 2",
		"flows hosts=1,1":                          "each once",
		"flows hosts=8 load=0":                     `--load is "0", but must be a share of the link rate, over 0`,
		"flows hosts=8 load=NaN":                   `--load is "NaN"`,
		"flows hosts=8 load=30":                    "such as 0.3 or 30%",
		"flows hosts=8 skew=nan":                   `--skew is "nan"`,
		"flows hosts=8 laod=1":                     "did you mean load?",
		"flows hosts=8 seed=1.5":                   "must be a whole number",
		"flows hosts=8 rate=0Gbps":                 "must be a rate over 0",
		"flows hosts=8 duration=0":                 "must be over 0",
		"flows hosts=8 sizes=0":                    "empty messages cannot make a load",
		"flows hosts=8 sizes=hadop":                "(there is no \"hadop\"), or one of web-search",
		"flows hosts=8 sizes=pareto:1kB,1":         "SHAPE must be over 1",
		"flows hosts=8 sizes=uniform:9,1":          "MAX must be at least MIN",
		"flows hosts=8 size=1 sampling=step":       "--sampling applies only to",
		"flows hosts=8 sigma=1":                    "--sigma applies only with --arrivals lognormal",
		"flows hosts=8 rack-size=4":                "--rack-size and --rack-share go together",
		"flows hosts=8 rack-size=3 rack-share=1":   "do not fill whole racks",
		"flows hosts=8 rack-size=8 rack-share=0.5": "must leave its rack",
		"flows hosts=8 rack-size=2 rack-share=0.6 pod-size=4 pod-share=.6": "add up to 1.2",
		"flows hosts=10000 size=1 duration=1s":                             "the limit is 4294967296",
		"incast hosts=8 size=1000TB queries=2000":                          "more than 2^63 bytes",
		"flows hosts=1,024":                                                "without commas",
		"flows hosts=8 sizes=lognormal:,2":                                 `"" must be a size`,
		"flows hosts=8 sizes=uniform:1MB":                                  "must be written uniform:MIN,MAX",
		"flows hosts=4-19 rack-size=8 rack-share=1":                        "does not list whole racks",
		part + "seed=3":                                                    "the seed belongs to the whole mix",
		"incast hosts=60 fan-in=60":                                        "only 59 other hosts",
		"incast hosts=8 load=0.1 queries=3":                                "--queries applies only without --load",
		"rpc hosts=8 servers=8":                                            "leaves none of the 8 hosts a client",
		"rpc hosts=8 requests=8 duration=1ms":                              "both say how long it runs",
		"storage hosts=3":                                                  "a client has only 2 servers",
		"shuffle hosts=8 mappers=9":                                        "need up to 9 hosts",
		"training hosts=8 tensor=3":                                        "must divide the 8 hosts",
		"training hosts=8 tensor=4 experts=4":                              "must divide the 2 data-parallel copies",
		"training hosts=8 tensor=2 shard=8":                                "--shard is 8, but must divide the 4 data-parallel copies",
		"training hosts=8 shard=0":                                         "must be all, or a whole number",
		"training hosts=2 tensor=4 shard=all":                              "must divide the 2 hosts",
		"training hosts=8 shard=all bucket=1MB":                            "--bucket applies only without --shard",
		"training hosts=8 parameters=1MB":                                  "--parameters applies only with --shard",
		"collective hosts=1":                                               "must be at least 2",
		"collective hosts=8 op=allgather size=7":                           "give at least a byte for each",
		"pattern hosts=6 pattern=bit-reversal":                             "needs a power of two",
		"pattern hosts=6 pattern=transpose":                                "needs a square number",
		"pattern hosts=6 pattern=next-group":                               "needs a --group-size",
		"pattern hosts=2 pattern=tornado":                                  "each would send to itself",
		"pattern hosts=6 pattern=halo-2d grid=4x4x4":                       "two sides for halo-2d",
		"pattern hosts=6 pattern=tornadoe":                                 "did you mean tornado?",
		"pattern hosts=6 duration=1ms":                                     "--duration applies only with --load",
		"hosts=8\n":                                                        "the mix has no component",
		"hosts=8\nload=1\n":                                                `unknown key "load": a mix has seed, hosts`,
		"hosts=8\n[[component]]\nload=1":                                   "component 1: the kind is",
		part + "size=4kB":                                                  "mix.toml:4:",
		part + "rack_shar=1":                                               "did you mean rack_share?",
		part + "load=nan":                                                  `component 1 ("flows"): load is "NaN"`,
		part + "size=1\nsizes=2":                                           "keep one",
		part + "load=1\nLOAD=1":                                            "load is given twice, here and in another spelling on line 4",
		part + "hosts=\"4-8\"":                                             "host 8, which is not among the mix's hosts",
		part + "[[component]]\nkind=\"flows\"":                             "an earlier component has that name",
		"duration=\"1ms\"\n" + part + "start=\"1ms\"":                      "the mix lasts only 1ms",
	} {
		s, err := tryNew(t, text)
		if err == nil {
			_, _, err = s.Generate(t.Context(), nil)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"flows hosts=2 sizes=data-mining duration=100us":                                      "instead of 30%", // 0.06 flows on average
		"flows hosts=2 size=1kB load=1.5 duration=1ms":                                        "more than the links carry",
		"rpc hosts=2 rate=1Gbps":                                                              "--rate has no effect",
		"training hosts=2 duration=1ms":                                                       "outlasts its duration of 1ms",
		"duration=\"1ms\"\n[[component]]\nkind=\"incast\"\nhosts=2\nqueries=1\nstart=\"2ms\"": "",
	} {
		if got := strings.Join(generate(t, text).Warnings, "\n"); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestCancellingStopsEveryKind(t *testing.T) {
	for _, command := range []string{
		"flows duration=100s", "incast queries=100000", "rpc requests=1000000", "storage requests=100000", "shuffle coflows=1000",
		"training steps=100000", "training shard=all steps=1000", "collective iterations=100000",
		"pattern pattern=halo steps=100000", "pattern pattern=all-to-all hosts=50000",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		kind, settings, _ := strings.Cut(command, " ")
		_, _, err := spec(t, kind+" hosts=1000 "+settings).Generate(ctx, func(float64) { calls++; cancel() })
		if !errors.Is(err, context.Canceled) || calls > 20 {
			t.Errorf("%s: %v after %d reports of progress", command, err, calls)
		}
		cancel()
	}
}

func TestClosedLoopsSayWhenTheyStart(t *testing.T) {
	const halo, once = `kind="pattern" pattern="halo" steps=3 work="8us" grid="8x8x8" hosts=8`, `kind="pattern" pattern="all-to-all" size="1kB"`
	for text, want := range map[string]vef.Starts{
		mixOf(halo + ` start="2us"`):                                      {FirstPS: 2e6, LastPS: 2e6},
		mixOf(halo+` name="a" start="5us"`, once+` name="b" start="2us"`): {FirstPS: 2e6, LastPS: 5e6},
		mixOf(once + ` start="2us"`):                                      {},
	} {
		trace := must(vef.Load(t.Context(), bytes.NewReader(generate(t, text).text), "t.vef"))
		equal(t, text, trace.Starts(), want)
		trace.Close()
	}
}

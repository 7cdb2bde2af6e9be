package qos

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/netmodel/config"
	"github.com/vefkit/vefkit/netmodel/internal/resolve"
	"github.com/vefkit/vefkit/netmodel/unit"
)

const fiveClasses = "packet.header=0 qos.mtus=128,256,512,1024,1024 qos.shares=0.1,0.3,0.5,0.05,0.05 "

func plan(settings string) (*Plan, error) {
	c, err := config.Preset(config.DefaultPreset)
	for _, s := range strings.Fields(settings) {
		if key, value, _ := strings.Cut(s, "="); err == nil {
			err = c.Set(key, value)
		}
	}
	if err != nil {
		return nil, err
	}
	r, err := resolve.New(c, 2)
	if err != nil {
		return nil, err
	}
	return New(r)
}

func mustPlan(t *testing.T, settings string) *Plan {
	t.Helper()
	p, err := plan(settings)
	if err != nil {
		t.Fatal(settings, ": ", err)
	}
	return p
}

// turns returns the VLs of the first n packets, while those in active always have one.
func turns(p *Plan, a Arbiter, active Set, n int) (vls []int) {
	offer := &Offer{Active: active}
	for vl, l := range p.Lanes {
		offer.Wire[vl] = l.Wire
	}
	for range n {
		a.Pick(offer) // asking twice must change nothing
		vl := a.Pick(offer)
		a.Charge(vl, offer.Wire[vl])
		vls = append(vls, vl)
	}
	return vls
}

// The pool is 128·16·2 = 4096 credits. Rounded up, the entries weigh 7, 39, 128, 26 and 26, or 4160 in all.
func TestDTableOfTheFiveClasses(t *testing.T) {
	p := mustPlan(t, fiveClasses+"qos.scheduler=dtable qos.distances=2,4,8,16,16")
	first, sums := []int{0, 1, 3, 7, 15}, make([]int, 5)
	for i, e := range p.Table {
		sums[e.VL] += e.Weight
		if i%p.Lanes[e.VL].Distance != first[e.VL] || e.VL == 2 && e.Weight != 130 {
			t.Errorf("entry %d is %v", i, e)
		}
	}
	if want := []int{416, 1248, 2080, 208, 208}; len(p.Table) != 128 || !slices.Equal(sums, want) {
		t.Errorf("%d entries weigh %v, want %v", len(p.Table), sums, want)
	}
	if l := p.Lanes[2]; l.MinShare != 16*8/4096.0 || l.MaxShare != 0.5 {
		t.Errorf("got %+v", l)
	}
}

func TestWhatCannotBeGivenIsRefusedWithWhatCan(t *testing.T) {
	for settings, want := range map[string]string{
		"qos.scheduler=dtable qos.shares=0.1,0.9 qos.distances=2,2":   "class 0 0.1, but at a distance of 2 and with packets of 4122B its share can be from 0.25 to 1",
		"qos.scheduler=dtable qos.shares=0.5,0.5 qos.distances=2,16":  "from 0.03125 to 0.25: change it, shorten",
		"qos.scheduler=dtable qos.shares=0.001,0.999":                 "from 0.003906 to 0.03125",
		"qos.scheduler=dtable qos.distances=2,2,4":                    "need 160 entries",
		"qos.scheduler=dtable qos.distances=3,3":                      "must be a power of two",
		"qos.scheduler=dtable qos.shares=0.5,0.5 dtable.entries=100":  "must be a power of two",
		"qos.scheduler=sbt qos.shares=0.001,0.999":                    "from 0.01 to 0.99",
		"qos.scheduler=vlarb qos.shares=0.999,0.001 qos.mtus=16,4096": "no closer than",
		"qos.scheduler=vlarb vlarb.low=0:64,1:0 job.0.class=1":        "virtual lane 1 has no weight",
		"qos.scheduler=vlarb vlarb.low=0-64":                          "as in 1:64",
		"qos.scheduler=dtable qos.shares=3,1":                         "must be from 1e-06 to 1",
		"qos.scheduler=dtable qos.shares=0.5,0.6":                     "adds up to 1.1",
		"qos.scheduler=dtable qos.shares=50%,50% job.0.class=2":       "ends at class 1, but class 2 is in use",
		"qos.mtus=8KiB":                       "packet.mtu=4KiB is the largest",
		"qos.classes=0-32 switch.buffer=auto": "at most 32",
		"qos.scheduler=strict qos.classes=0,1 isolation.scheme=fbicm": "cannot keep traffic classes apart",
	} {
		if _, err := plan(settings); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v\nwant %s", settings, err, want)
		}
	}
}

func TestAnySharesAreKeptWithoutDistances(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		percents := slices.Repeat([]int{1}, 3+r.IntN(6))
		for left := 100 - len(percents); left > 0; {
			more := 1 + r.IntN(left)
			percents[r.IntN(len(percents))] += more
			left -= more
		}
		settings := " qos.shares="
		for _, percent := range percents {
			settings += strconv.Itoa(percent) + "%,"
		}
		for scheduler, mtus := range map[string]string{"dtable": " qos.mtus=100,4096,1000", "vlarb": " qos.mtus=1000,4096,2000", "sbt": ""} {
			p := mustPlan(t, "qos.scheduler="+scheduler+mtus+settings)
			bytes, all := make([]unit.Size, len(p.Lanes)), 0.0
			for _, vl := range turns(p, p.NewArbiter(), 1<<len(percents)-1, 50_000) {
				bytes[vl], all = bytes[vl]+p.Lanes[vl].Wire, all+float64(p.Lanes[vl].Wire)
			}
			for vl, percent := range percents {
				if got := 100 * float64(bytes[vl]) / all; math.Abs(got-float64(percent)) > 1 {
					t.Fatalf("%s%s: class %d gets %.2f%%", scheduler, settings, vl, got)
				}
			}
		}
	}
}

func TestDeficitIsKeptOnlyWhileActive(t *testing.T) {
	// Each entry is worth a packet and a half.
	p := mustPlan(t, "packet.header=0 packet.mtu=128 qos.scheduler=dtable qos.shares=0.5,0.5 dtable.entries=2 dtable.k=1.5")
	a := p.NewArbiter()
	if got := turns(p, a, 0b11, 7); !slices.Equal(got, []int{0, 1, 0, 0, 1, 1, 0}) {
		t.Errorf("got %v", got)
	}
	// VL 0 has half a packet left when it goes idle.
	if got := append(turns(p, a, 0b10, 1), turns(p, a, 0b11, 3)...); !slices.Equal(got, []int{1, 0, 1, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestHighLimit(t *testing.T) {
	const settings = "packet.header=0 packet.mtu=2KiB qos.scheduler=vlarb vlarb.high=0:255 vlarb.low=1:33,0:0,2:1 vlarb.high_limit="
	for limit, want := range map[string][]int{
		"0":   {0, 1, 0, 1, 0, 2, 0, 1, 0}, // a weight of 33 outlasts a packet of 32
		"1":   {0, 0, 1, 0, 0, 1, 0, 0, 2},
		"255": {0, 0, 0, 0, 0, 0, 0, 0, 0},
	} {
		p := mustPlan(t, settings+limit)
		if got := turns(p, p.NewArbiter(), 0b111, 9); !slices.Equal(got, want) {
			t.Errorf("limit %s: got %v, want %v", limit, got, want)
		}
	}
}

func TestClassesOfOneLaneAddUp(t *testing.T) {
	p := mustPlan(t, fiveClasses+"qos.scheduler=sbt qos.sl2sc=0,1,2,3 qos.sc2vl=2,2,0,3")
	if want := []config.VLWeight{{VL: 0, Weight: 50}, {VL: 1}, {VL: 2, Weight: 40}, {VL: 3, Weight: 10}}; !slices.Equal(p.Table, want) {
		t.Errorf("got %v, want %v", p.Table, want)
	}
}

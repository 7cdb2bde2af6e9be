package workloads

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/wording"
	"github.com/vefkit/vefkit/workloads/internal/script"
)

// A Report says what a generated trace holds. Its JSON is the output of vef-gen --json.
type Report struct {
	Seed   int64 `json:"seed"`
	Hosts  int   `json:"hosts"`  // the trace's ordinary tasks
	Agents int   `json:"agents"` // the hosts that also have an agent
	// Traffic is the sum over all components. In a mix, the loads cover the components that have a load, over the
	// union of their hosts and from their first start to their last end.
	Traffic
	Components []ComponentReport `json:"components"`

	Warnings []string `json:"-"` // sentences about settings that were probably not meant
	Files    []string `json:"-"` // the mix and the CDF files that were read
}

// Traffic is the totals of a trace or of a component. Messages and Bytes leave out the traffic of collectives.
type Traffic struct {
	Messages    int64     `json:"messages"`
	Bytes       unit.Size `json:"bytes"`
	Collectives int64     `json:"collectives"`
	// AskedLoad is the requested offered load, and RealisedLoad is what the random draws gave. Both are payload as a
	// share of the senders' link capacity. They are nil in a closed loop, where the fabric decides the load, and for
	// a single round of a pattern.
	AskedLoad    *float64 `json:"asked_load"`
	RealisedLoad *float64 `json:"realised_load"`
	// Capacity is the sum of the senders' link rates, in bits per second, or 0 without a load.
	Capacity float64 `json:"capacity_bps"`
}

// A ComponentReport describes one kind of traffic in a trace.
type ComponentReport struct {
	Name  string `json:"name"`
	Kind  string `json:"kind"`
	About string `json:"about"` // a phrase that describes the traffic
	Hosts int    `json:"hosts"`
	Traffic
	Groups int64 `json:"groups"` // labelled groups of messages, such as queries or steps
	// BusiestHost is the host that receives the most bytes, and BusiestLoad is those bytes as a share of its link's
	// capacity. Both are nil without a load.
	BusiestHost *int     `json:"busiest_host"`
	BusiestLoad *float64 `json:"busiest_load"`
	Sizes       *Sizes   `json:"sizes"` // the distribution of its main messages, or nil
}

// missedLoad is the relative error in a load beyond which a report warns.
const missedLoad = 0.1

// linkBytes returns how many bytes one link carries in a time.
func linkBytes(rate unit.Rate, t unit.Time) float64 {
	return float64(rate) / 8 * float64(t) / float64(unit.Second)
}

// add fills in the report from the components and their totals, which have the same order.
func (r *Report) add(components []*component, totals []script.Totals) {
	var loaded []*component
	var asked, realised float64 // bytes
	for i, c := range components {
		part := c.report(&totals[i])
		r.Components = append(r.Components, part)
		r.Messages, r.Collectives = r.Messages+part.Messages, r.Collectives+part.Collectives
		r.Bytes += part.Bytes
		if part.AskedLoad != nil {
			loaded, realised = append(loaded, c), realised+float64(part.Bytes)
			_, bytes := capacity(c)
			asked += c.plan.Load * bytes
			r.AskedLoad, r.RealisedLoad, r.Capacity = part.AskedLoad, part.RealisedLoad, part.Capacity
		}
		r.warn(c, &part)
	}
	if len(loaded) > 1 {
		rate, all := capacity(loaded...)
		r.AskedLoad, r.RealisedLoad, r.Capacity = new(asked/all), new(realised/all), rate
	}
}

// capacity returns the sum of the senders' link rates, and the bytes that those links can carry while the load lasts.
// For several components it counts all their hosts, at the highest rate, from the first start to the last end.
func capacity(loaded ...*component) (bps, bytes float64) {
	first := loaded[0]
	if len(loaded) == 1 {
		senders := float64(first.plan.Senders)
		return senders * float64(first.env.Rate), senders * linkBytes(first.env.Rate, first.env.Duration)
	}
	hosts, rate, start, end := map[int]bool{}, first.env.Rate, first.Start, first.Start
	for _, c := range loaded {
		rate, start, end = max(rate, c.env.Rate), min(start, c.Start), max(end, c.Start+c.env.Duration)
		for _, host := range c.Hosts {
			hosts[host] = true
		}
	}
	return float64(len(hosts)) * float64(rate), float64(len(hosts)) * linkBytes(rate, end-start)
}

func (c *component) report(t *script.Totals) ComponentReport {
	part := ComponentReport{
		Name: c.Name, Kind: c.kind, About: c.plan.About, Hosts: len(c.Hosts), Groups: t.Groups,
		Traffic: Traffic{Messages: t.Messages, Bytes: unit.Size(t.Bytes), Collectives: t.Collectives},
	}
	if c.plan.Sizes != nil {
		part.Sizes = describeSizes(c.plan.Sizes)
	}
	if c.plan.Load > 0 {
		most := slices.Max(t.Received)
		rate, bytes := capacity(c)
		part.AskedLoad, part.RealisedLoad, part.Capacity = new(c.plan.Load), new(float64(t.Bytes)/bytes), rate
		part.BusiestHost = new(c.Hosts[slices.Index(t.Received, most)])
		part.BusiestLoad = new(float64(most) / linkBytes(c.env.Rate, c.env.Duration))
	}
	return part
}

// warn adds a component's warnings, and the CDF files that it read.
func (r *Report) warn(c *component, part *ComponentReport) {
	warn := func(format string, args ...any) {
		r.Warnings = append(r.Warnings, c.Name+": "+fmt.Sprintf(format, args...))
	}
	for _, d := range c.env.Distributions {
		if d.File != "" {
			r.Files = append(r.Files, d.File)
		}
		if d.Warning != "" {
			warn("%s", d.Warning)
		}
	}
	for _, warning := range c.env.Warnings {
		warn("%s", warning)
	}
	if part.AskedLoad == nil {
		return
	}
	if *part.AskedLoad > 1 {
		warn("a load of %s is more than the links carry, so queues will grow for as long as it lasts",
			percent(*part.AskedLoad))
	}
	if math.Abs(*part.RealisedLoad / *part.AskedLoad - 1) > missedLoad {
		warn("the realised load is %s instead of %s, because %v is too short for the draws to average out: "+
			"raise the duration", percent(*part.RealisedLoad), percent(*part.AskedLoad), c.env.Duration)
	}
}

func percent(share float64) string {
	return strconv.FormatFloat(round3(100*share), 'f', -1, 64) + "%"
}

// round3 keeps three significant digits.
func round3(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return rounded
}

// String formats the report as the lines that vef-gen prints.
func (r *Report) String() string {
	var text strings.Builder
	line := func(label, value string) { fmt.Fprintf(&text, "%-12s %s\n", label, value) }
	hosts := humanize.Comma(int64(r.Hosts))
	if r.Agents > 0 {
		hosts += fmt.Sprintf(", %s of them with an agent", humanize.Comma(int64(r.Agents)))
	}
	line("hosts", hosts)
	for _, c := range r.Components {
		about := c.About
		if c.Name != c.Kind {
			about = c.Kind + ", " + about
		}
		line(c.Name, about)
		if s := c.Sizes; s != nil {
			line("  sizes", s.brief())
		}
		totals := c.totals()
		if c.Groups > 0 {
			totals += "; " + wording.Count(c.Groups, "group", "groups")
		}
		line("  traffic", totals)
		if c.AskedLoad != nil {
			busiest := fmt.Sprintf("host %d receives the most, %s", *c.BusiestHost, percent(*c.BusiestLoad))
			line("  load", c.loads()+"; "+busiest)
		}
	}
	if len(r.Components) > 1 {
		line("in all", r.totals())
		if r.AskedLoad != nil {
			line("  load", r.loads())
		}
	}
	return text.String()
}

func (t *Traffic) totals() string {
	messages := wording.Count(t.Messages, "message", "messages") + ", " + t.Bytes.Rounded()
	collectives := wording.Count(t.Collectives, "collective", "collectives")
	switch {
	case t.Messages > 0 && t.Collectives > 0:
		return messages + ", and " + collectives
	case t.Messages > 0:
		return messages
	case t.Collectives > 0:
		return collectives
	}
	return "no messages"
}

func (t *Traffic) loads() string {
	return fmt.Sprintf("%s asked, %s realised", percent(*t.AskedLoad), percent(*t.RealisedLoad))
}

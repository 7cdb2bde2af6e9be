package workloads

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/workloads/internal/param"
	"github.com/vefkit/vefkit/workloads/internal/script"
	"github.com/vefkit/vefkit/workloads/internal/traffic"
)

// A component is a generator with its parameters.
type component struct {
	script.Component
	kind      string
	generator traffic.Generator
	env       *traffic.Env
	plan      traffic.Plan

	sortedHosts []int // set only in the pseudo-component that parseShared returns
}

// A Kind is a kind of traffic, such as incast. Name is the argument for [New], and Summary is a line for the help.
type Kind struct {
	Name, Summary string
}

// Kinds lists the kinds of traffic that can be generated.
func Kinds() (kinds []Kind) {
	for _, k := range traffic.Kinds {
		kinds = append(kinds, Kind{k.Name, k.Summary})
	}
	return kinds
}

// A Parameter describes a setting of a kind: a flag of vef-gen, a key of a mix's component, and a key for [Spec.Set].
type Parameter struct {
	Name    string   // as a flag, without the leading dashes
	Aliases []string // other names that are accepted
	Value   string   // what the help calls its value, such as TIME
	Default string   // a value; or in parentheses, how it is derived; or "" if there is none
	Usage   string   // a phrase for the help
}

// Parameters lists the parameters of a kind from [Kinds].
func (k Kind) Parameters() (list []Parameter) {
	for _, p := range declare(k.Name, false).env.Params {
		list = append(list, Parameter{p.Name, p.Aliases, p.Value, p.Default, p.Usage})
	}
	return list
}

// declare returns a component of the given kind with its parameters declared but not parsed. The kind "" has only the
// parameters that all kinds share. If inFile is set, errors spell parameters as keys.
func declare(kind string, inFile bool) *component {
	e := &traffic.Env{Set: &param.Set{AsKeys: inFile}}
	c := &component{Component: script.Component{Name: kind, Class: -1}, kind: kind, env: e}
	hosts := param.Param{Name: "hosts", Value: "N", Usage: "how many hosts, or which, as in 0-15,32-47"}
	param.Add(e.Set, &c.Hosts, hosts, parseHosts)
	for _, k := range traffic.Kinds {
		if k.Name == kind {
			c.generator = k.New()
			c.generator.Declare(e)
		}
	}
	rateUsage := "the link rate that the load is a share of"
	durationDefault, durationUsage := "(10ms with a load)", "how long the load lasts"
	_, noLoad := e.Resolve("load")
	switch {
	case noLoad != nil:
		rateUsage, durationDefault = "the link rate assumed in fitting the loop into its duration", ""
		durationUsage = "about how long it runs, instead of its count"
	case kind != "flows":
		durationUsage += ", or about how long a closed loop runs, instead of its count"
	}
	param.Add(e.Set, &e.Rate, param.Param{Name: "rate", Value: "RATE", Default: "100Gbps", Usage: rateUsage}, parseRate)
	e.Time(&c.Start, "start", "0", "when the traffic starts")
	e.PositiveTime(&e.Duration, "duration", durationDefault, durationUsage)
	name := param.Param{
		Name: "name", Value: "NAME", Default: "(the kind)", Usage: "the component in its messages' labels",
	}
	param.Add(e.Set, &c.Name, name, parseName)
	e.Count(&c.Class, "class", "(the job's)", 0, 255, "their traffic class")
	return c
}

// thousands matches a count with separators, such as 1,024, which would otherwise be read as a list of two hosts.
var thousands = regexp.MustCompile(`^\d{1,3}(,\d{3})*,0\d\d$`)

// parseHosts reads a count N, which means hosts 0 to N-1, or a list such as 0-15,32-47.
func parseHosts(text string) ([]int, error) {
	if n, err := strconv.Atoi(text); err == nil {
		if n < 1 || n > traffic.MaxHosts {
			return nil, fmt.Errorf("must be from 1 to %d", traffic.MaxHosts)
		}
		text = "0-" + strconv.Itoa(n-1)
	}
	if thousands.MatchString(text) {
		return nil, errors.New("a count must be written without commas")
	}
	hosts, err := unit.ParseList(text)
	if err != nil {
		return nil, fmt.Errorf("%w, or a count", err)
	}
	sorted := slices.Clone(hosts)
	slices.Sort(sorted)
	if sorted[len(sorted)-1] >= traffic.MaxHosts || len(slices.Compact(sorted)) < len(hosts) {
		return nil, fmt.Errorf("must list hosts under %d, each once", traffic.MaxHosts)
	}
	return hosts, nil
}

func parseRate(text string) (unit.Rate, error) {
	rate, err := unit.ParseRate(text)
	if err == nil && (rate == 0 || rate == unit.Unlimited) {
		err = errors.New("must be a rate over 0, such as 100Gbps")
	}
	return rate, err
}

func parseName(text string) (string, error) {
	if text == "" || len(text) > 256 || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("must be from 1 to 256 bytes of text on one line")
	}
	return text, nil
}

// prepare parses and checks a description. mix holds the defaults that the mix gives all its components, and is nil
// for a Spec from New.
func prepare(d *description, mix *component, asKeys bool) (*component, error) {
	c := declare(d.kind, asKeys)
	e := c.env
	if err := e.Parse(d.values); err != nil {
		return nil, err
	}
	if mix != nil {
		if err := c.inherit(mix); err != nil {
			return nil, err
		}
	}
	e.Hosts, e.HostList = len(c.Hosts), c.Hosts
	if e.Hosts == 0 {
		return nil, e.Errorf("{hosts} is missing: say how many there are")
	}
	var err error
	c.plan, err = c.generator.Prepare()
	c.OpenLoop, c.OneSeries = c.plan.OpenLoop, c.plan.OpenLoop && !c.plan.PartlyGrouped
	c.Records, c.Run = c.plan.Records, c.generator.Run
	return c, cmp.Or(err, e.CheckUnused())
}

// parseShared parses a mix's own keys, as those of a component without a generator.
func parseShared(shared values) (*component, error) {
	mix := declare("", true)
	err := mix.env.Parse(shared)
	mix.sortedHosts = slices.Clone(mix.Hosts)
	slices.Sort(mix.sortedHosts)
	return mix, err
}

// inherit gives c the mix's rate, duration and hosts where it has none of its own, and checks that its own hosts are
// among the mix's.
func (c *component) inherit(mix *component) error {
	e := c.env
	if !e.Given("rate") {
		e.Rate = mix.env.Rate
	}
	if end := mix.env.Duration; end > 0 && !e.Given("duration") {
		e.Duration = end - c.Start
		if e.Duration <= 0 {
			e.NoDuration = e.Errorf("its {start} is %v, but the mix lasts only %v: "+
				"start it earlier, or give it a duration of its own", c.Start, end)
		}
	}
	if c.Hosts == nil {
		c.Hosts = mix.Hosts
		return nil
	}
	for _, host := range c.Hosts {
		if _, found := slices.BinarySearch(mix.sortedHosts, host); !found && mix.Hosts != nil {
			return e.Errorf("it uses host %d, which is not among the mix's {hosts}: change one list or the other", host)
		}
	}
	return nil
}

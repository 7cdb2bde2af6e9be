package dump

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
	"github.com/vefkit/vefkit/netmodel/unit"
)

var (
	headerKeys = []string{"Nodes", "Tiers", "Podsize"}
	tierKeys   = []string{
		"Radix_Down", "Radix_Up", "Downlink_speed_Gbps", "Downlink_Latency_ns", "Switch_Latency_ns",
		"Oversubscribed", "Bundle", "Queue_Down", "Queue_Up",
	}
)

// A section is the header or a tier of a .topo file. Rates are in bits per second and times in picoseconds.
type section struct {
	line   int
	values map[string]int64
	lines  map[string]int
}

func newSection(line int) *section { return &section{line, map[string]int64{}, map[string]int{}} }

// count returns 1 for a key that is not given.
func (c *section) count(key string) int { return int(cmp.Or(c.values[key], 1)) }

func htsimSections(s *scan.File) (header *section, tiers []*section, err error) {
	header, tiers = newSection(0), make([]*section, 3)
	current, keys := header, headerKeys
	for n, line := range s.Lines() {
		line, _, _ = strings.Cut(line, "#")
		key, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		i := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
		switch tier := scan.Decimal(text); {
		case key == "":
		case strings.EqualFold(key, "tier"):
			if tier < 0 || tier >= len(tiers) || tiers[tier] != nil {
				return nil, nil, s.Errorf(n, "tier %s is repeated or is not 0, 1 or 2: give each tier once",
					scan.Quote(text))
			}
			current, keys = newSection(n), tierKeys
			tiers[tier] = current
		case i < 0:
			return nil, nil, s.Errorf(n, "%s is not a key of this part of an htsim topology: use %s or Tier",
				scan.Quote(key), strings.Join(keys, ", "))
		default:
			if err := setHtsimKey(s, current, n, keys[i], text); err != nil {
				return nil, nil, err
			}
		}
	}
	return header, tiers, nil
}

func setHtsimKey(s *scan.File, c *section, line int, key, text string) error {
	if c.lines[key] != 0 {
		return s.Errorf(line, "%s is also given at line %d: keep one", key, c.lines[key])
	}
	value := int64(scan.Decimal(text))
	ok, wanted := value > 0 && value <= MaxHosts, "a whole number from 1 to "+strconv.Itoa(MaxHosts)
	switch {
	case strings.HasPrefix(key, "Queue"):
		s.Warn("queue sizes are ignored: set switch.buffer", scan.AtLine(line))
		ok = true
	case strings.HasSuffix(key, "Gbps"):
		rate, err := unit.ParseRate(text + "Gbps")
		value, ok, wanted = int64(rate), err == nil && rate > 0, "a number above 0, without a unit"
	case strings.HasSuffix(key, "ns"):
		time, err := unit.ParseTime(text + "ns")
		value, ok, wanted = int64(time), err == nil, "a number without a unit"
	case strings.HasPrefix(key, "Radix"):
		ok, wanted = value > 0 && value <= MaxPorts, "a whole number from 1 to "+strconv.Itoa(MaxPorts)
	}
	if !ok {
		return s.Errorf(line, "%s is %s: write %s", key, scan.Quote(text), wanted)
	}
	c.values[key], c.lines[key] = value, line
	return nil
}

// checkHtsimKeys returns the tiers that the header declares.
func checkHtsimKeys(s *scan.File, header *section, tiers []*section) ([]*section, error) {
	for _, key := range headerKeys {
		if header.lines[key] == 0 {
			return nil, s.Errorf(0, "this htsim topology has no %s: give it before the first tier", key)
		}
	}
	count := header.count("Tiers")
	if count != 2 && count != 3 {
		return nil, s.Errorf(header.lines["Tiers"], "Tiers is %d: write 2 or 3", count)
	}
	if slices.Contains(tiers[:count], nil) || count == 2 && tiers[2] != nil {
		return nil, s.Errorf(header.lines["Tiers"], "Tiers is %d: give one section for each of Tier 0 to Tier %d",
			count, count-1)
	}
	for i, t := range tiers[:count] {
		for _, key := range []string{"Radix_Down", "Radix_Up", "Downlink_speed_Gbps", "Downlink_Latency_ns"} {
			if isWanted := key != "Radix_Up" || i < count-1; isWanted && t.lines[key] == 0 {
				return nil, s.Errorf(t.line, "tier %d has no %s: add it", i, key)
			} else if !isWanted && t.lines[key] != 0 {
				return nil, s.Errorf(t.lines[key], "the top tier has no links up: remove %s", key)
			}
		}
	}
	return tiers[:count], nil
}

// checkHtsimStep checks the links from a tier to the next, whose switches each join the given number of lower ones.
func checkHtsimStep(s *scan.File, lower, upper *section, joined int) error {
	down, up, bundle := lower.count("Radix_Down"), lower.count("Radix_Up"), upper.count("Bundle")
	if up%bundle != 0 {
		return s.Errorf(lower.lines["Radix_Up"], "Radix_Up is %d: make it a multiple of the next tier's Bundle, %d",
			up, bundle)
	}
	if got := upper.count("Radix_Down"); got != joined*bundle {
		return s.Errorf(upper.lines["Radix_Down"], "Radix_Down is %d, "+
			"but such a switch has %d links to each of %d below it: write %d, or change Nodes or Podsize",
			got, bundle, joined, joined*bundle)
	}
	// The ratio only repeats what the radixes say, so one of ports or of rates will do.
	ofPorts := float64(down) / float64(up)
	ofRates := ofPorts * float64(lower.values["Downlink_speed_Gbps"]) / float64(upper.values["Downlink_speed_Gbps"])
	ratio := float64(lower.values["Oversubscribed"])
	if ratio != 0 && ratio != ofPorts && math.Abs(ratio-ofRates) > 1e-9 {
		return s.Errorf(lower.lines["Oversubscribed"], "Oversubscribed is %v, but the radixes and speeds give %.4g: "+
			"correct it or remove it", ratio, ofRates)
	}
	return nil
}

// readHtsim reads the description of a fat tree, and wires it as htsim does.
func readHtsim(s *scan.File) (*Fabric, error) {
	header, tiers, err := htsimSections(s)
	if err == nil {
		tiers, err = checkHtsimKeys(s, header, tiers)
	}
	if err != nil {
		return nil, err
	}
	hosts, pod, perTor := header.count("Nodes"), header.count("Podsize"), tiers[0].count("Radix_Down")
	if hosts%pod != 0 || pod%perTor != 0 {
		return nil, s.Errorf(header.lines["Podsize"], "Podsize is %d: make it a divisor of Nodes, %d, "+
			"and a multiple of tier 0's Radix_Down, %d", pod, hosts, perTor)
	}
	if tiers[0].count("Bundle") != 1 {
		return nil, s.Errorf(tiers[0].lines["Bundle"], "htsim's hosts have one link: remove Bundle from tier 0")
	}
	if len(tiers) == 2 {
		pod = hosts
	}
	pods, torsPerPod := hosts/pod, pod/perTor
	if err := checkHtsimStep(s, tiers[0], tiers[1], torsPerPod); err != nil {
		return nil, err
	}
	aggsPerPod, coresPerAgg := tiers[0].count("Radix_Up")/tiers[1].count("Bundle"), 0
	if len(tiers) == 3 {
		if err := checkHtsimStep(s, tiers[1], tiers[2], pods); err != nil {
			return nil, err
		}
		coresPerAgg = tiers[1].count("Radix_Up") / tiers[2].count("Bundle")
	}
	sizes := []int{pods * torsPerPod, pods * aggsPerPod, aggsPerPod * coresPerAgg}
	cables := 0
	for i, t := range tiers {
		cables += sizes[i] * t.count("Radix_Down")
		if ports := t.values["Radix_Down"] + t.values["Radix_Up"]; ports > MaxPorts || cables > MaxCables {
			return nil, s.Errorf(t.line,
				"tier %d has switches of %d ports and brings the cables to %d, and the limits are %d and %d: use fewer",
				i, ports, cables, MaxPorts, MaxCables)
		}
	}
	if switches := sizes[0] + sizes[1] + sizes[2]; hosts*switches > MaxRoutes { // before a few lines become gigabytes
		return nil, s.Errorf(header.lines["Nodes"], "the routes of %d switches to %d hosts need over %d table "+
			"entries, which is the limit: use topology.kind=xgft, which needs none", switches, hosts, MaxRoutes)
	}

	d := &draft{s, Fabric{Format: "htsim", Cables: make([]Cable, 0, cables)}}
	for i := range hosts {
		d.add("host"+strconv.Itoa(i), 0)
	}
	// below gives the jth node under switch i of a tier, within that node's own tier.
	below := []func(i, j int) int{
		func(tor, j int) int { return tor*perTor + j },
		func(agg, j int) int { return agg/aggsPerPod*torsPerPod + j },
		func(core, j int) int { return j*aggsPerPod + core%aggsPerPod },
	}
	firstBelow := 0
	for tier, t := range tiers {
		first, bundle := len(d.Nodes), t.count("Bundle")
		c := Cable{Rate: unit.Rate(t.values["Downlink_speed_Gbps"]), Delay: unit.Time(t.values["Downlink_Latency_ns"])}
		for i := range sizes[tier] {
			node := d.add([]string{"tor", "agg", "core"}[tier]+strconv.Itoa(i), 1)
			if latency, ok := t.values["Switch_Latency_ns"]; ok {
				d.Nodes[node].Latency = unit.Time(latency)
			}
			for port := range t.count("Radix_Down") {
				c.Ends = [2]End{{Node: firstBelow + below[tier](i, port/bundle)}, {Node: node}}
				d.Cables = append(d.Cables, c)
			}
		}
		firstBelow = first
	}
	d.numberPorts()
	return d.finish(nil)
}

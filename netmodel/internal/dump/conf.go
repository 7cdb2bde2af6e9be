package dump

import (
	"strings"

	"github.com/vefkit/vefkit/netmodel/internal/dump/scan"
)

const maxLaneTables = 1 << 25

var (
	qosLine  = scan.Pattern(`(?i)^qos(_\w+)?( |$)`)
	confLine = scan.Pattern(`^(\w+)(?: ([^#]*?))? ?(?:#.*)?$`)
)

// qosMaps reads opensm.conf, where the last value of a key counts.
func qosMaps(s *scan.File) (ofHosts, ofSwitches [16]uint8, err error) {
	values := map[string]word{}
	for n, line := range s.Lines() {
		if m := confLine().FindStringSubmatch(line); m != nil {
			key := strings.ToLower(m[1])
			values[key] = word{strings.Trim(m[2], `"`), n}
			if strings.Contains(key, "_vlarb_") && !strings.EqualFold(m[2], "(null)") {
				s.Warn("the tables of lane arbitration are not read: copy them to vlarb.high and vlarb.low", key)
			}
		} else if line[0] != '#' {
			return ofHosts, ofSwitches, s.Errorf(n, "%s is not a line of opensm.conf: write a key, a blank and a value",
				scan.Quote(line))
		}
	}
	if qos := values["qos"]; !strings.EqualFold(qos.text, "true") {
		return ofHosts, ofSwitches, s.Errorf(qos.line, "qos is FALSE or not set, "+
			"so OpenSM does not apply this file's lanes: write qos TRUE, or give the output of smpquery sl2vl")
	}
	lookUp := func(key string, lanes [16]uint8) [16]uint8 {
		w, ok := values[key]
		if !ok || strings.EqualFold(w.text, "(null)") {
			return lanes
		}
		lanes, count := parseLanes(w.text, ", ")
		if count < 1 {
			err = s.Errorf(w.line, "%s is %s: write 16 lanes from 0 to 15, between commas", key, scan.Quote(w.text))
		} else if count < len(lanes) {
			s.Warn("the service levels after the end of a short list get lane 0", scan.AtLine(w.line))
		}
		return lanes
	}
	general := lookUp("qos_sl2vl", [16]uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 7})
	ofHosts, ofSwitches = lookUp("qos_ca_sl2vl", general), lookUp("qos_swe_sl2vl", general)
	return ofHosts, ofSwitches, err
}

// configuredLanes returns the tables that OpenSM would set up from its configuration.
func (f *Fabric) configuredLanes(s *scan.File) ([]LaneTable, []string, error) {
	ofHosts, ofSwitches, err := qosMaps(s)
	if err != nil {
		return nil, nil, err
	}
	ports, count := f.lanePorts(), 0
	for _, p := range ports {
		count += len(p) * len(p)
	}
	if count > maxLaneTables {
		return nil, nil, s.Errorf(0, "the fabric has %d pairs of ports, and the limit on their tables is %d: "+
			"use a smaller one", count, maxLaneTables)
	}
	tables := make([]LaneTable, 0, count)
	for node := range ports {
		lanes := ofSwitches
		if node < f.Hosts {
			lanes = ofHosts
		}
		for _, in := range ports[node] {
			for _, out := range ports[node] {
				tables = append(tables, LaneTable{node, in, out, lanes})
			}
		}
	}
	return tables, s.Warnings(), nil
}

package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/hostlist"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// This file finds the hosts that job.N.hosts and job.N.map call by name.

// A directory finds hosts by their names. The zero value serves for any built-in topology, whose names host0, host1
// and so on are known before its size is.
type directory struct {
	fabric     *netmodel.Fabric // nil unless the topology is from a file
	names      *topology.Names
	adapters   map[string][]int // the hosts of each machine, by the first word of their names in lower case
	serverGPUs int              // server.gpus

	// These gather the warnings for one job. passedOver has the host that was chosen for each machine with several, and
	// confusion describes the first number that is also another host's name.
	passedOver map[int]bool
	confusion  string
}

// newDirectory indexes a fabric that was read from a file.
func newDirectory(f *netmodel.Fabric) *directory {
	g := f.Topology()
	d := &directory{fabric: f, names: g.Names(), adapters: map[string][]int{}, passedOver: map[int]bool{}}
	d.serverGPUs = f.Config().Server.GPUs
	for host := range g.Hosts() {
		machine := d.machine(host)
		d.adapters[machine] = append(d.adapters[machine], host)
	}
	return d
}

// name returns a host's name.
func (d *directory) name(host int) string {
	if d.fabric == nil || host >= d.fabric.Topology().Hosts() {
		return "host" + strconv.Itoa(host)
	}
	return d.fabric.Topology().Name(host)
}

func (d *directory) machine(host int) string {
	machine, _, _ := strings.Cut(strings.ToLower(d.name(host)), " ")
	return machine
}

// parseHost reads a host's number.
func parseHost(digits string) (host int, ok bool) {
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), err == nil
}

// lookUp returns the host that has a name, or none. A number is always the host of that number, which need not exist.
func (d *directory) lookUp(name string) int {
	if host, ok := parseHost(name); ok {
		return host
	}
	machine, adapter, hasAdapter := strings.Cut(name, " ")
	if hasAdapter {
		return d.lookUpAdapter(machine, adapter)
	}
	if d.fabric != nil {
		host, _ := d.names.Host(name)
		return host
	}
	short, _, _ := strings.Cut(strings.ToLower(name), ".")
	if host, ok := parseHost(strings.TrimPrefix(short, "host")); ok && strings.HasPrefix(short, "host") {
		return host
	}
	return none
}

// lookUpAdapter is lookUp for a name with a blank. Only its first word may differ in its domain.
func (d *directory) lookUpAdapter(machine, adapter string) int {
	if d.fabric == nil {
		return none
	}
	whole := machine + " " + adapter
	if host, _ := d.names.Host(whole); host != none && strings.EqualFold(d.name(host), whole) {
		return host
	}
	if first, _ := d.names.Host(machine); first != none {
		for _, host := range d.adapters[d.machine(first)] {
			if _, its, _ := strings.Cut(d.name(host), " "); strings.EqualFold(its, adapter) {
				return host
			}
		}
	}
	return none
}

// find is lookUp with an error for an unknown name, which follows the words "has NAME, but". A machine that is a GPU
// server stands for all its hosts, and any other for one of its adapters.
func (d *directory) find(name string) ([]int, error) {
	host := d.lookUp(name)
	if host == none {
		return nil, d.whyUnknown(name)
	}
	if _, isNumber := parseHost(name); isNumber {
		d.noteNumber(host)
		return []int{host}, nil
	}
	if d.fabric == nil || strings.Contains(name, " ") || strings.EqualFold(name, d.name(host)) {
		return []int{host}, nil
	}
	adapters, first := d.adapters[d.machine(host)], host
	if d.isServer(adapters) {
		return adapters, nil
	}
	// The hosts' numbers follow the cabling. Going by name gives every machine the same adapter, and so the same rail.
	// One in another plane is no choice, since the first host's plane is the largest that the machine has.
	for _, other := range adapters {
		a, b := d.name(other), d.name(host)
		if cmp.Or(len(a)-len(b), strings.Compare(a, b)) < 0 && d.fabric.CanSend(first, other) {
			host = other
		}
	}
	if len(adapters) > 1 {
		d.passedOver[host] = true
	}
	return []int{host}, nil
}

// isServer reports whether some hosts, in rising order, are exactly the GPUs of one server.
func (d *directory) isServer(hosts []int) bool {
	return len(hosts) == d.serverGPUs && hosts[0]/d.serverGPUs == hosts[len(hosts)-1]/d.serverGPUs
}

func (d *directory) whyUnknown(name string) error {
	if d.fabric == nil {
		return errors.New("the hosts of a built-in topology are called host0, host1 and so on: " +
			"use those names, or set topology.path to your cluster's file")
	}
	if _, isKnown := d.names.Host(name); isKnown {
		return errors.New("that is a switch, or several machines: name a host as vef-fabric hosts lists it")
	}
	// A name without an adapter is held against the machines' names, so that the adapters do not count as mistakes.
	var options, nearest []string
	for host := range d.fabric.Topology().Hosts() {
		option := d.name(host)
		if !strings.Contains(name, " ") {
			option, _, _ = strings.Cut(option, " ")
		}
		options = append(options, option)
	}
	slices.Sort(options)
	for options = slices.Compact(options); len(options) > 0 && len(nearest) < 3; {
		best := wording.Nearest(name, options)
		nearest = append(nearest, strconv.Quote(best))
		options = slices.DeleteFunc(options, func(option string) bool { return option == best })
	}
	return fmt.Errorf("the topology's file has no such host: the nearest are %s, and vef-fabric hosts lists all",
		wording.List(nearest))
}

// list returns the hosts of a job.N.hosts that has names.
func (d *directory) list(job int, text string) (hosts []int, _ error) {
	// Blanks separate names, unless the fabric has a name with those blanks, such as "node7 HCA-2".
	var items []string
	for _, item := range hostlist.Split(text, ",\n") {
		words := hostlist.Split(item, " \t")
		whole := []string{strings.Join(words, " ")}
		if len(words) > 1 && d.isOneName(whole, words) {
			words = whole
		}
		items = append(items, words...)
	}
	names, err := hostlist.ExpandItems(items, topology.MaxHosts)
	if err != nil {
		return nil, fmt.Errorf("job.%d.hosts: %w", job, err)
	}
	listedAs := map[int]string{}
	for _, name := range names {
		found, err := unit.ParseList(name)
		for _, host := range found {
			d.noteNumber(host)
		}
		if err != nil {
			found, err = d.find(name)
		}
		if err != nil {
			return nil, fmt.Errorf("job.%d.hosts has %.80q, but %w", job, name, err)
		}
		for _, host := range found {
			if earlier, isListed := listedAs[host]; isListed {
				return nil, fmt.Errorf("job.%d.hosts lists host %d twice, as %.80q and as %.80q: keep one, "+
					"and give a host several ranks with host.slots or job.%[1]d.map", job, host, earlier, name)
			}
			hosts, listedAs[host] = append(hosts, host), name
		}
	}
	return hosts, nil
}

// isOneName reports whether an item with blanks is meant whole. It is if the fabric knows it, or else if the fabric
// does not know its last word, so that the error is about the whole.
func (d *directory) isOneName(whole, words []string) bool {
	isKnown := func(item []string) bool {
		names, err := hostlist.ExpandItems(item, topology.MaxHosts)
		if err != nil {
			return false
		}
		_, notNumbers := unit.ParseList(names[0])
		return notNumbers == nil || d.lookUp(names[0]) != none
	}
	return d.fabric != nil && (isKnown(whole) || len(words) == 2 && !isKnown(words[1:]))
}

// noteNumber records a host that was given by its number, if another host has those digits for its name.
func (d *directory) noteNumber(host int) {
	if d.fabric == nil || d.confusion != "" {
		return
	}
	digits := strconv.Itoa(host)
	if named, _ := d.names.Host(digits); named != none && named != host && d.name(named) == digits {
		d.confusion = fmt.Sprintf("host number %s, which is %q, and not on the host named %[1]q, which is number %[3]d",
			digits, d.name(host), named)
	}
}

// takeWarnings returns the warnings about the hosts that have been found since its last call, which are a job's.
func (d *directory) takeWarnings(job int) (warnings []string) {
	if len(d.passedOver) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(d.passedOver)))
		warnings = append(warnings, fmt.Sprintf("job %d names %s with several adapters, and uses only one of each, "+
			"such as %q of %d: each adapter is a host, so name in full those that it should use, "+
			"as vef-fabric hosts lists them", job, wording.Count(len(d.passedOver), "machine", "machines"),
			d.name(first), len(d.adapters[d.machine(first)])))
	}
	if d.confusion != "" {
		warnings = append(warnings, fmt.Sprintf("job %d is on %s: a number is never taken for a name, "+
			"and vef-fabric hosts lists both", job, d.confusion))
	}
	clear(d.passedOver)
	d.confusion = ""
	return warnings
}

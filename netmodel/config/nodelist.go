package config

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode"

	"github.com/vefkit/vefkit/netmodel/topology"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/vef/support/hostlist"
)

// A nodeList is a [setting] that lists hosts or switches, such as job.N.hosts. It is a list of numbers, unless it has a
// name. It is then kept as text, since only a fabric knows what the names stand for, and a saved run should look them
// up again in a newer dump.
type nodeList struct {
	list[int]
	text *string
}

func (h nodeList) isUnset() bool { return *h.text == "" && h.list.isUnset() }

func (h nodeList) value() any {
	if *h.text != "" {
		return *h.text
	}
	return h.list.value()
}

func (h nodeList) check() error {
	switch {
	case *h.text == "":
		return h.list.check()
	case len(*h.field) > 0:
		return errors.New("it has both a list of numbers and a text with names: set only one")
	}
	_, err := countHosts(*h.text)
	return err
}

func (h nodeList) set(text string) error {
	err := h.list.set(text)
	if err == nil {
		*h.text = ""
		return nil
	}
	// No host list starts with a bracket, so those are a TOML array's, typed on the command line.
	if inner, ok := strings.CutPrefix(text, "["); ok {
		text = strings.TrimSuffix(inner, "]")
	}
	text = strings.TrimSpace(strings.NewReplacer(`"`, "", "'", "", "\r", "").Replace(text))
	if !strings.ContainsFunc(text, unicode.IsLetter) && strings.Count(text, ".") < 3 {
		return fmt.Errorf("%w, or names as in node[01-16]", err) // it has neither a name nor an address
	}
	if _, err := countHosts(text); err != nil {
		return err
	}
	*h.field, *h.text = nil, text
	return nil
}

// countHosts checks the form of a list that has names, and returns about how many hosts it gives: a name with blanks
// counts once for each word.
func countHosts(text string) (count int, _ error) {
	names, err := hostlist.Expand(text, topology.MaxHosts)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		if strings.ContainsFunc(name, unicode.IsLetter) {
			count++
		} else if numbers, err := unit.ParseList(name); err == nil {
			count += len(numbers)
		} else if _, err := netip.ParseAddr(name); err == nil || strings.ContainsAny(text, " \t") {
			count++
		} else {
			return 0, fmt.Errorf("%.80q is no name, number or rising range: write it as in 0-3,8 or node[01-16]", name)
		}
		if count > topology.MaxHosts {
			return 0, fmt.Errorf("must list at most %d hosts", topology.MaxHosts)
		}
	}
	return count, nil
}

// listedHosts returns the length of the job's list of hosts, for the limit on all lists.
func (j *Job) listedHosts() int {
	named, _ := countHosts(j.HostNames) // a wrong list is refused when it is set or checked
	return len(j.Hosts) + named
}

// listedNodes is [Job.listedHosts] for a region.
func (r *Region) listedNodes() int {
	hosts, _ := countHosts(r.HostNames)
	switches, _ := countHosts(r.SwitchNames)
	return len(r.Hosts) + hosts + len(r.Switches) + switches
}

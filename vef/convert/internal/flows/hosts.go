package flows

import (
	"cmp"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// hostNumber matches a cell that is taken for a host's number, even an invalid one, rather than for a name or an
// address.
var hostNumber = regexp.MustCompile(`^-?[\d,]*\.?\d*$`)

// hostNames numbers the hosts of a table that gives them by name or address.
type hostNames struct {
	numbers map[string]int
	// The range of the numbers after names, as in db:5432, that the first rows have.
	hasLow, hasHigh bool
	// withPort is the first cell whose port was left out, and portless its host.
	withPort, portless string
}

// sample notes a cell of the first rows.
func (h *hostNames) sample(cell string) {
	const firstServicePort, firstUserPort = 20, 1024 // FTP has the lowest port in use
	if name, port, ok := cutPort(cell); ok && !isAddress(name) {
		h.hasLow, h.hasHigh = h.hasLow || port < firstServicePort, h.hasHigh || port >= firstUserPort
	}
}

// number returns a host's number, which is provisional until the names are sorted. ok is false if there are too many.
func (h *hostNames) number(cell string) (number int, ok bool) {
	if number, ok := h.numbers[cell]; ok {
		return number, true
	}
	name := h.name(cell)
	number, ok = h.numbers[name]
	if !ok {
		number = len(h.numbers)
		h.numbers[strings.Clone(name)] = number
	}
	return number, number < lower.MaxRanks
}

// name returns the host that a cell gives: an address in its usual form, or a name, in either case without a port.
func (h *hostNames) name(cell string) string {
	name, hasPort := cell, false
	if address, port, ok := parseAddress(cell); ok {
		name, hasPort = address.Unmap().String(), port
	} else if bare, _, ok := cutPort(cell); ok && (h.hasHigh || !h.hasLow) { // gpu:0 to gpu:7 are eight hosts
		name, hasPort = bare, true
	}
	if hasPort && h.withPort == "" {
		h.withPort, h.portless = strings.Clone(cell), strings.Clone(name)
	}
	return name
}

// sort gives the hosts their final numbers, and returns their names in that order. Shorter names go first, which
// keeps node9 before node10.
func (h *hostNames) sort() []string {
	shortFirst := func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
	names := slices.SortedFunc(maps.Keys(h.numbers), shortFirst)
	for number, name := range names {
		h.numbers[name] = number
	}
	return names
}

// servicePorts has the services that ss, netstat and lsof most often print in place of a port.
var servicePorts = map[string]uint64{
	"ssh": 22, "smtp": 25, "domain": 53, "http": 80, "ntp": 123, "ldap": 389, "https": 443, "nfs": 2049,
	"mysql": 3306, "postgresql": 5432, "http-alt": 8080,
}

// cutPort splits name:443. A MAC or IPv6 address has more colons, and is not split.
func cutPort(cell string) (name string, port uint64, ok bool) {
	name, number, found := strings.Cut(cell, ":")
	if !found || name == "" {
		return cell, 0, false
	}
	if port, ok := servicePorts[number]; ok {
		return name, port, true
	}
	port, err := strconv.ParseUint(number, 10, 16)
	return name, port, err == nil
}

func isAddress(cell string) bool {
	_, err := netip.ParseAddr(cell)
	return err == nil
}

// parseAddress reads an IP address that may have a port or a service: 10.0.0.1:443, [::1]:443, or tcpdump's
// 10.0.0.1.443 and ::1.https. Of tshark's list of a tunnel's addresses it takes the first, which is the outer one,
// and it drops the counters that Azure puts after a bar.
func parseAddress(cell string) (address netip.Addr, hasPort, ok bool) {
	whole := cell
	if end := strings.IndexAny(cell, ",|"); end >= 0 {
		cell = cell[:end]
	}
	host := cell
	colon, dot := strings.IndexByte(cell, ':'), strings.IndexByte(cell, '.')
	switch {
	case strings.HasPrefix(cell, "["):
		host, _, _ = strings.Cut(cell[1:], "]")
		hasPort = len(cell) > len(host)+2
	case dot >= 0 && colon > dot:
		host, hasPort = cell[:colon], true
	}
	if dots := strings.Count(host, "."); dots == 4 || dots == 1 {
		host, hasPort = host[:strings.LastIndexByte(host, '.')], true
	}
	address, err := netip.ParseAddr(host)
	if err != nil && strings.Count(whole, ".") == 3 {
		if m := endpoint.FindStringSubmatch(whole); m != nil {
			address, err = netip.ParseAddr(m[1])
			hasPort = true
		}
	}
	return address, hasPort, err == nil
}

// endpoint matches the rarer ways to write an IPv4 address with its port: BIND's 10.0.0.1#53, a router's 10.0.0.1(53)
// and 10.0.0.1/53, tcp://10.0.0.1:53, Java's /10.0.0.1:53 and Python's ('10.0.0.1', 53).
var endpoint = regexp.MustCompile(`^(?:\w+://|/|\(')?([\d.]+)(?:', |[:#/(]| \()\d{1,5}\)?$`)

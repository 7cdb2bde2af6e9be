package vef

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
)

const (
	endpointsLayout = "#@ endpoints <numbers or ns-3>"
	endpointLayout  = `#@ endpoint <rank> "<name>"`
)

// Endpoints say which hosts a flow list means by its ranks, so that a replay can find those hosts in a topology's
// file. At most one field is set. The zero value says that the ranks may go on any hosts.
type Endpoints struct {
	Numbering Numbering // the list gives each host as the number of its rank
	Names     []string  // the list gives each host by one of these names, by rank
}

// A Numbering says what the numbers of the hosts in a flow list stand for.
type Numbering string

// The numberings.
const (
	// SomeNumbers are either names in a topology's file, or places in the order of its hosts.
	SomeNumbers Numbering = "numbers"
	// NS3Nodes are the node ids of an ns-3 topology, which count switches too.
	NS3Nodes Numbering = "ns-3"
)

// Endpoints returns what the trace says of the hosts that its ranks stand for. The caller must not change the names.
func (t *Trace) Endpoints() Endpoints { return t.endpoints }

// SetEndpoints says which hosts the ranks stand for. It may be called at any time before Encode or Save. The Writer
// keeps e.Names, so the caller must not change that list.
func (w *Writer) SetEndpoints(e Endpoints) error {
	if e.Names != nil && (len(e.Names) != w.ranks || e.Numbering != "") {
		return fmt.Errorf("the endpoints need either a numbering, or a name for each of the %d ranks", w.ranks)
	}
	w.endpoints = e
	return nil
}

// encodeEndpoints writes the "endpoints" or the "endpoint" annotations. Write errors show in the caller's Flush.
func (w *Writer) encodeEndpoints(text *bufio.Writer) {
	if w.endpoints.Numbering != "" {
		fmt.Fprintln(text, annotationMark, "endpoints", w.endpoints.Numbering)
	}
	for rank, name := range w.endpoints.Names {
		fmt.Fprintln(text, annotationMark, "endpoint", rank, strconv.QuoteToASCII(name))
	}
}

func (l *loader) readEndpoints(f *fields) {
	numbering := Numbering(strings.ToLower(string(f.word("numbering"))))
	switch {
	case l.endpoints.Numbering != "" || l.endpoints.Names != nil:
		f.failf("an earlier line already says what the endpoints are")
	case numbering != SomeNumbers && numbering != NS3Nodes:
		f.failf("there is no numbering %.40q", numbering)
	}
	l.endpoints.Numbering = numbering
}

func (l *loader) readEndpoint(f *fields) {
	rank, next := int(f.number("rank", int64(l.header.Tasks-1))), len(l.endpoints.Names)
	switch {
	case l.endpoints.Numbering != "":
		f.failf("an earlier line already says that the endpoints are numbered")
	case rank != next:
		f.failf("this is rank %d, but rank %d is next: give each rank one line, in order", rank, next)
	}
	l.endpoints.Names, l.notes.endpointLine = append(l.endpoints.Names, f.name("host's name")), l.reader.line
}

// closeEndpoints checks that the names cover exactly the ranks. It must run after the agents are known.
func (l *loader) closeEndpoints() error {
	if names := l.endpoints.Names; names != nil && len(names) != l.Ranks() {
		return l.errorf(l.notes.endpointLine, "the trace has %d ranks, but endpoints for %d: "+
			"give each rank one line, and agents none", l.Ranks(), len(names))
	}
	return nil
}

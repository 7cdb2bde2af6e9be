package dumpi

import (
	"fmt"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// Handles with a fixed meaning.
const (
	commNull, commWorld, commSelf = 1, 2, 3
	groupEmpty                    = 2
	requestNull                   = 1
)

// A reader turns one rank's records into calls for the lowering. The survey uses
// it too, to follow the requests; it then knows no communicator, and its calls are discarded.
type reader struct {
	*decoder
	survey    *survey
	surveying bool

	calls []lower.Call // from the current record
	given int          // how many of calls Next has returned
	fault error        // in the current record

	finalized bool  // later gaps are not computation
	lastExit  int64 // nanoseconds; -1 before the first timed record

	depth     int            // of the instrumented functions that it is in
	stretches map[int]string // by that depth: the annotation whose stretch is open

	comms    map[int]*membership // by handle
	created  int                 // communicator-making calls so far
	types    map[int]int64       // the sizes of the live derived datatypes
	requests requests
	groups   groups // only if the windows need them
	windows  windows
}

func newReader(s *survey, bufferBytes int) *reader {
	r := &reader{
		decoder: s.file.decoder(bufferBytes), survey: s, surveying: s.world == nil, lastExit: -1,
		comms: map[int]*membership{commWorld: s.world, commSelf: s.self},
		types: map[int]int64{}, requests: newRequests(), stretches: map[int]string{},
		groups: groups{groupEmpty: nil}, windows: windows{live: map[int]*window{}, made: map[*lower.Comm]int{}},
	}
	r.windows.origin.Emit = func(c *lower.Call) { r.emit(*c) }
	return r
}

// Next implements lower.Reader.
func (r *reader) Next() (*lower.Call, error) {
	for r.given == len(r.calls) {
		if err := r.translateNext(); err != nil {
			return nil, err
		}
	}
	r.given++
	return &r.calls[r.given-1], nil
}

// Place implements lower.Reader.
func (r *reader) Place() string { return place(r.file, &r.record) }

func place(f *rankFile, rec *record) string {
	if rec.call == nil {
		return f.path
	}
	if f.text != nil {
		return fmt.Sprintf("%s:%d: %s", f.path, rec.offset, rec.name)
	}
	return fmt.Sprintf("%s: offset %d: %s", f.path, rec.offset, rec.name)
}

// Fraction implements lower.Reader.
func (r *reader) Fraction() float64 { return float64(r.offset) / float64(r.file.end) }

func (r *reader) emit(c lower.Call) { r.calls = append(r.calls, c) }

func (r *reader) skip(name string) { r.emit(lower.Call{Kind: lower.Other, Skipped: name}) }

func (r *reader) failf(format string, args ...any) {
	if r.fault == nil {
		r.fault = fmt.Errorf("%s: %s", r.Place(), fmt.Sprintf(format, args...))
	}
}

func (r *reader) translateNext() error {
	r.calls, r.given = r.calls[:0], 0
	if err := r.next(); err != nil {
		return err
	}
	r.countComputation()
	if translate := translator(r.id); translate != nil {
		translate(r)
		r.waitForSends()
	} else if !r.local {
		r.skip(r.name)
		if r.position("request") >= 0 {
			r.requests.foreign[r.number("request")] = true
		}
	}
	return r.fault
}

// countComputation emits the gap since the previous call returned as computation. During the survey it adds up the
// rank's duration instead.
func (r *reader) countComputation() {
	const wrap = 1 << 16 * 1e9
	if r.surveying {
		r.survey.threaded = r.survey.threaded || r.thread != 0
		r.survey.untimed = r.survey.untimed || !r.timed
	}
	if !r.timed {
		return
	}
	// Records are written as calls return, so exits rise, but for small races
	// between threads. That tells how often the seconds have wrapped.
	const race = 60e9
	modulo := func(t int64) int64 {
		if 0 <= t && t < wrap {
			return t
		}
		return (t%wrap + wrap) % wrap
	}
	if r.lastExit < 0 {
		r.lastExit = modulo(r.exit)
		return
	}
	elapsed := modulo(r.exit-r.lastExit+race) - race
	gap := elapsed - max(modulo(r.exit-r.entry+race)-race, 0)
	r.lastExit += max(elapsed, 0)
	switch {
	case r.finalized:
	case r.surveying && r.name == "MPI_Finalize":
		r.survey.addTime(gap)
	case r.surveying:
		r.survey.addTime(elapsed)
	case gap > 0:
		r.emit(lower.Call{Kind: lower.Compute, TimePS: gap * 1000})
	}
}

// addTime lengthens the rank's duration.
func (s *survey) addTime(ns int64) {
	const limit = 1 << 52 // keeps picoseconds within 63 bits
	s.durationNS = min(s.durationNS+max(ns, 0), limit)
}

// begin starts the program proper, and with it the rank's duration.
func (r *reader) begin() {
	if r.surveying {
		r.survey.durationNS = 0
	}
	r.emit(lower.Call{Kind: lower.Begin})
}

// translator returns nil for a call that is not converted, which includes those that DUMPI's table lacks.
func translator(id int) func(*reader) {
	if id >= endMark {
		return nil
	}
	return translators[id]
}

// translators handles the calls that matter, by id.
var translators = func() (all [endMark]func(*reader)) {
	add := func(translate func(*reader), names string) {
		for _, name := range strings.Fields(names) {
			all[callIDs[strings.ToLower("MPI_"+name)]] = translate
		}
	}
	add((*reader).begin, "Init Init_thread")
	add(func(r *reader) { r.finalized = true }, "Finalize")
	all[functionEnter], all[functionExit] = (*reader).mark, (*reader).mark

	add((*reader).send, "Send Bsend Ssend Rsend")
	add((*reader).receive, "Recv")
	add((*reader).sendReceive, "Sendrecv Sendrecv_replace")
	add((*reader).startRequest, "Isend Ibsend Issend Irsend Irecv")
	add((*reader).definePersistent, "Send_init Bsend_init Ssend_init Rsend_init Recv_init")
	add((*reader).startPersistent, "Start Startall")
	add((*reader).completeAll, "Wait Test Waitall Testall")
	add((*reader).completeSome, "Waitany Testany Waitsome Testsome")
	add((*reader).peekRequest, "Request_get_status")
	add((*reader).probe, "Probe Iprobe")
	add((*reader).cancel, "Cancel")
	add((*reader).freeRequest, "Request_free")
	add(func(r *reader) { r.requests.foreign[r.number("request")] = true }, "Grequest_start")

	add((*reader).access, "Put Get Accumulate")
	add((*reader).createWindow, "Win_create")
	add((*reader).synchronize, "Win_fence Win_lock Win_unlock Win_post Win_start Win_complete Win_wait Win_test "+
		"Win_free Win_get_group")

	for name, op := range collectiveOps {
		name := strings.ToLower(strings.TrimPrefix(name, "MPI_"))
		add(func(r *reader) { r.collective(name, op) }, name)
	}
	add((*reader).deriveType, "Type_contiguous Type_vector Type_hvector Type_create_hvector Type_create_indexed_block "+
		"Type_indexed Type_hindexed Type_create_hindexed Type_struct Type_create_struct Type_create_subarray "+
		"Type_dup Type_create_resized Type_create_darray")
	add(func(r *reader) { delete(r.types, r.number("datatype")) }, "Type_free")

	add((*reader).commCall, "Comm_dup Comm_create Comm_split Cart_create Cart_sub Graph_create Intercomm_create "+
		"Intercomm_merge Comm_free Comm_disconnect Comm_group Comm_remote_group Group_union Group_intersection "+
		"Group_difference Group_incl Group_excl Group_range_incl Group_range_excl")
	add(func(r *reader) {
		if r.surveying && r.number("comm") == commWorld {
			r.survey.worldSize = r.number("size")
		}
	}, "Comm_size")
	return all
}()

// isCommunication is true for the calls whose absence changes the output.
func isCommunication(name string) bool {
	switch name {
	case "MPI_Init", "MPI_Init_thread", "MPI_Finalize", "MPI_Comm_size", "Function_enter", "Function_exit":
		return false
	}
	id, known := callIDs[strings.ToLower(name)]
	return known && translators[id] != nil || !isLocal(name)
}

// commCall handles a call that makes or frees a communicator or a group. The survey only notes its offset for
// resolveCommunicators, which needs all ranks; later passes take the result from there.
func (r *reader) commCall() {
	switch {
	case r.surveying:
		r.survey.commCalls = append(r.survey.commCalls, r.offset)
	case r.position("newcomm") >= 0:
		r.comms[r.number("newcomm")] = r.survey.created[r.created]
		r.created++
	case r.name == "MPI_Comm_free" || r.name == "MPI_Comm_disconnect":
		delete(r.comms, r.number("comm"))
	case r.survey.needsGroups:
		if err := r.groups.define(&r.record, r.comms); err != nil {
			r.failf("%v", err)
		}
	}
}

package dumpi

import (
	"strings"

	"github.com/vefkit/vefkit/vef"
)

// endMark is the id that follows the last record.
const endMark = 293

// A call is the layout of one kind of record.
type call struct {
	name   string
	fields []field
	at     positions
	local  bool         // it neither moves data nor waits
	mode   vef.SendMode // of a send, without Nonblocking
	// fixedBytes is the size of the arguments if they are all numbers and always there, else -1.
	fixedBytes int
}

// positions caches the indices of the fields that are read most often. An index is -1 if the call lacks the field.
type positions struct{ comm, dest, source, sendTag, receiveTag, count, datatype, request, requests, flag, root int }

// A field is one argument of a call. All numbers are big-endian. The codes:
//
//	b h i q    1 byte, 2 unsigned bytes (a handle), 4 signed, 8 signed
//	B H I      a 4-byte length, then that many b, h or i
//	II         a length, then that many I
//	s ss sss   a length and text; a length and that many s, or ss
//	S          the statuses, if the record's mask says that they were logged
type field struct {
	name, code string
	width      int  // of a number, else 0
	atRoot     bool // present only in the record of the call's root
}

// layout reads fields written as code or name:code, with ? before those at the root only.
func layout(name, fields string) *call {
	c := &call{name: name, local: isLocal(name), mode: sendMode(name)}
	for _, text := range strings.Fields(fields) {
		text, atRoot := strings.CutPrefix(text, "?")
		name, code, named := strings.Cut(text, ":")
		if !named {
			name, code = "", text
		}
		c.fields = append(c.fields, field{name, code, map[string]int{"b": 1, "h": 2, "i": 4, "q": 8}[code], atRoot})
	}
	for _, f := range c.fields {
		c.fixedBytes += f.width
		if f.width == 0 || f.atRoot {
			c.fixedBytes = -1
			break
		}
	}
	at := c.position
	c.at = positions{
		at("comm"), at("dest"), at("source"), at("tag", "sendtag"), at("tag", "recvtag"), at("count", "sendcount"),
		at("datatype", "sendtype"), at("request"), at("request", "requests"), at("flag"), at("root"),
	}
	return c
}

// sendMode returns the mode that a send's name states.
func sendMode(name string) vef.SendMode {
	switch strings.TrimSuffix(name, "_init") {
	case "MPI_Ssend", "MPI_Issend":
		return vef.Synchronous
	case "MPI_Bsend", "MPI_Ibsend":
		return vef.Buffered
	case "MPI_Rsend", "MPI_Irsend":
		return vef.Ready
	}
	return vef.Standard
}

const maxFields = 11 // of MPI_Comm_spawn_multiple

// A record is one logged call. Fields that are absent read as 0 or empty.
type record struct {
	*call
	id          int
	offset      int64 // in the file
	thread      int
	timed       bool
	entry, exit int64 // nanoseconds, whose seconds wrap at 2^16

	numbers  [maxFields]int64
	arrays   [maxFields][]int32 // an II is flattened
	statuses []status
}

// A status is what the program learnt from an MPI_Status.
type status struct {
	source, tag int32 // the tag is -1 in the oldest files
	cancelled   bool
}

// position returns where the call has a field of one of these names, or -1.
func (c *call) position(names ...string) int {
	for i := range c.fields {
		for _, name := range names {
			if c.fields[i].name == name {
				return i
			}
		}
	}
	return -1
}

// number returns a field that the call has, under one of these names.
func (r *record) number(names ...string) int { return int(r.numbers[r.position(names...)]) }

func (r *record) numberAt(position int) int { return int(r.numbers[position]) }

func (r *record) array(names ...string) []int32 { return r.arrays[r.position(names...)] }

// isRoot reports whether the fields marked atRoot are present.
func (r *record) isRoot() bool { return r.number("commrank", "oldcommrank") == r.number("root") }

// status returns the record's ith status, or nil if the program ignored it.
func (r *record) status(i int) *status {
	if i < len(r.statuses) {
		return &r.statuses[i]
	}
	return nil
}

// callIDs holds the ids by name in lower case.
var callIDs = func() map[string]int {
	ids := map[string]int{}
	for id, c := range calls {
		if c != nil {
			ids[strings.ToLower(c.name)] = id
		}
	}
	return ids
}()

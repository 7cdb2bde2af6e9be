// Package otf2 reads the MPI calls in the OTF2 archives of Score-P and EZTrace.
//
// An archive is an anchor NAME.otf2, the global definitions NAME.def, and a folder
// NAME with events and local definitions for each location, which is a thread.
package otf2

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/tape"
)

const anchorMagic = "OTF2\x00" // from the third byte

// IsAnchor reports whether a file is the anchor of an archive.
func IsAnchor(head *input.Head) bool {
	return len(head.Bytes) > 2 && strings.HasPrefix(head.Bytes[2:], anchorMagic)
}

// FindAnchor returns that of the archive to which a file or a folder belongs, or "".
func FindAnchor(in *input.Input, path string) string {
	name, folder := input.Bare(path), filepath.Dir(path)
	switch extension := filepath.Ext(name); {
	case in.IsFolder(path):
		return in.Find(path + ".otf2")
	case extension != ".def" && extension != ".evt":
		return ""
	default:
		return cmp.Or(in.Find(filepath.Join(folder, strings.TrimSuffix(name, extension)+".otf2")), in.Find(folder+".otf2"))
	}
}

type archive struct {
	in                          *input.Input
	anchor                      string
	base                        string // its path without the extension
	creator                     string
	eventChunk, definitionChunk int64 // bytes
	definitions

	ezTrace  bool
	receives []receiveCount // by rank, if they have to be inferred

	unmapped int64 // ranks without local definitions
}

// doubts counts what the user is told of.
type doubts struct{ inferred, nulls, unfinished, spread, collectives, threaded int64 }

// Read puts the calls of the archive with the given anchor on a tape.
func Read(in *input.Input, anchor string, out *tape.Tape) error {
	a := &archive{in: in, anchor: anchor}
	if err := a.readAnchor(); err != nil {
		return err
	}
	if err := a.readDefinitions(); err != nil {
		return err
	}
	var paths []string
	for rank := range a.threads {
		if a.eventFile(a.threads[rank][0]) == "" {
			return fmt.Errorf("%s lacks %d.evt, the events of rank %d: copy the whole archive", a.base, a.threads[rank][0], rank)
		}
		if a.localFile(a.threads[rank][0]) == "" && strings.HasPrefix(a.creator, "Score-P") {
			a.unmapped++
		}
		for _, location := range a.threads[rank] {
			if path := a.eventFile(location); path != "" {
				paths = append(paths, path)
			}
		}
	}
	if in.Expect(paths, 1); a.ezTrace {
		in.Expect(paths, 2)
		if err := a.countReceives(); err != nil {
			return err
		}
	}
	out.Start(len(a.threads), "record all ranks of a run that ends normally, with all MPI calls, and with measurement on throughout")
	if a.receives != nil {
		out.SettleByStep()
	}
	tapes, counts := make([]*tape.Tape, input.Workers()), make([]doubts, len(a.threads))
	for i := range tapes {
		tapes[i] = out.Fork()
	}
	err := input.Spread(len(a.threads), func(worker, rank int) (err error) {
		counts[rank], err = a.readRank(rank, tapes[worker])
		return err
	})
	a.warn(counts)
	return err
}

func (a *archive) readAnchor() error {
	const plainFiles, uncompressed, smallestChunk = 1, 1, 64
	head, err := a.in.Head(a.anchor)
	if err != nil {
		return err
	}
	if !IsAnchor(head) {
		return fmt.Errorf("%s is not the anchor of an OTF2 archive: name the file that ends in .otf2", a.anchor)
	}
	f := fields{rest: []byte(head.Bytes), big: head.Bytes[1] == bigEndian}
	f.take(12) // up to the versions
	a.eventChunk, a.definitionChunk = int64(f.fixed(8)), int64(f.fixed(8))
	substrate, compression := f.byte(), f.byte()
	f.take(16) // counts
	f.text()   // the machine
	switch a.creator = f.text(); {
	case f.bad || min(a.eventChunk, a.definitionChunk) < smallestChunk:
		return fmt.Errorf("%s is cut short or damaged: copy or record it again", a.anchor)
	case substrate != plainFiles:
		return fmt.Errorf("%s: the events are in a SIONlib container, or nowhere: record again with SCOREP_TRACING_USE_SION=false", a.anchor)
	case compression != uncompressed:
		return fmt.Errorf("%s: the archive uses OTF2's own compression, which cannot be read: record it without", a.anchor)
	}
	name := input.Bare(a.anchor)
	a.base = filepath.Join(filepath.Dir(a.anchor), strings.TrimSuffix(name, filepath.Ext(name)))
	return nil
}

// eventFile returns "" if a location has none.
func (a *archive) eventFile(location uint64) string {
	return a.in.Find(filepath.Join(a.base, fmt.Sprint(location, ".evt")))
}

// localFile is eventFile for its definitions.
func (a *archive) localFile(location uint64) string {
	return a.in.Find(filepath.Join(a.base, fmt.Sprint(location, ".def")))
}

func (a *archive) warn(byRank []doubts) {
	var all doubts
	for _, d := range byRank {
		all = doubts{
			all.inferred + d.inferred, all.nulls + d.nulls, all.unfinished + d.unfinished,
			all.spread + d.spread, all.collectives + d.collectives, all.threaded + d.threaded,
		}
	}
	a.in.WarnCount(a.unmapped, "ranks without the .def file beside their events, in which Score-P maps their communicators and clock, so peers may be wrong")
	a.in.WarnCount(all.inferred, "non-blocking receives that EZTrace left incomplete, which are inferred from the sends")
	a.in.WarnCount(all.nulls, "non-blocking receives taken to be from MPI_PROC_NULL, since their rank is sent fewer messages")
	a.in.WarnCount(all.unfinished, "non-blocking receives and collectives left out, since they never complete")
	a.in.WarnCount(all.spread, "calls of MPI_Alltoallv or MPI_Alltoallw whose bytes are spread evenly, since OTF2 holds only their sum")
	if all.collectives > 0 && !a.ezTrace && !strings.HasPrefix(a.creator, "Score-P") {
		a.in.Warnf("the archive was written by %s, whose sizes of collectives are taken to mean what Score-P's do", input.Quote(a.creator))
	}
	a.in.WarnCount(all.threaded, "ranks on which several threads called MPI, whose calls become one sequence in the order of their times")
}

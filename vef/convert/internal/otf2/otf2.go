// Package otf2 reads the MPI calls in the OTF2 archives of Score-P and EZTrace.
//
// An archive is an anchor NAME.otf2, the global definitions NAME.def, and a folder
// NAME with events and local definitions for each location, which is a thread.
//
// The ranks are read side by side into a call spool. An MPI call is a region (region.go), which either holds
// events (transfers.go, collectives.go, windows.go) or has to be judged by its name (calls.go). What
// depends on all ranks, such as the sizes of collectives, is filled in as the spool is read (source.go).
//
// The other files:
//
//	records.go       the binary encoding: chunks, records and numbers
//	definitions.go   global definitions; nodes.go has the system tree
//	thread.go        one location's events, its local ids and its clock
//	rank.go          merging a rank's threads, the dispatch of events, and computation times
//	marks.go         the program's own regions
//	probes.go        probes and matched receives
//	neighbors.go     neighbourhood collectives
//	inplace.go       inferring MPI_IN_PLACE from Score-P's totals
//	eztrace.go       inferring the receives and waits that EZTrace omits
//	findings.go      the warnings
package otf2

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/vefkit/vefkit/vef/convert/internal/callspool"
	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
	"github.com/vefkit/vefkit/vef/convert/internal/input"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

const anchorMagic = "OTF2\x00" // from the third byte

// IsAnchor reports whether a file is the anchor of an archive.
func IsAnchor(head *input.Head) bool {
	return len(head.Bytes) > 2 && strings.HasPrefix(head.Bytes[2:], anchorMagic)
}

// FindAnchor returns the anchor of the archive to which a file or a folder belongs, or "".
func FindAnchor(in *input.Input, path string) string {
	name, folder := input.BaseName(path), filepath.Dir(path)
	switch extension := filepath.Ext(name); {
	case in.IsFolder(path):
		return in.Find(path + ".otf2")
	case extension != ".def" && extension != ".evt":
		return ""
	default:
		beside := filepath.Join(folder, strings.TrimSuffix(name, extension)+".otf2")
		return cmp.Or(in.Find(beside), in.Find(folder+".otf2"))
	}
}

type archive struct {
	in                          *input.Input
	anchor                      string
	base                        string // its path without the extension
	creator                     string
	eventChunk, definitionChunk int64 // bytes
	definitions

	tracer

	receives []receiveCount // by rank, if they have to be inferred
	// usesCancel and usesTopology say that some rank of an EZTrace archive calls MPI_Cancel, or creates a topology. The
	// definitions cannot tell, since with a second module EZTrace defines a region for every call of MPI.
	usesCancel, usesTopology bool
	durationsPS              []int64 // by rank; each is set once its rank has been read
}

// A tracer says which tool wrote the archive. The meaning of some events depends on it.
type tracer struct {
	scoreP, ezTrace bool
	// allreduceKeepsRanks is set for Score-P before version 6, whose totals of MPI_Allreduce ignore MPI_IN_PLACE.
	allreduceKeepsRanks bool
}

const remedy = "record all ranks of a run that ends normally, with all MPI calls, and with measurement on throughout"

// Read returns the calls of the archive with the given anchor, which it keeps in a call spool.
func Read(in *input.Input, anchor string, out *callspool.Spool) (calltree.Source, error) {
	a, all := &archive{in: in, anchor: anchor}, &findings{evidence: map[evidenceKey]*inPlaceEvidence{}}
	if err := a.readAnchor(); err != nil {
		return nil, err
	}
	if err := a.readDefinitions(); err != nil {
		return nil, err
	}
	paths, err := a.findEvents(all)
	if err != nil {
		return nil, err
	}
	in.Expect(paths, 1)
	if a.ezTrace {
		in.Expect(paths, 2)
		if err := a.countReceives(); err != nil {
			return nil, err
		}
	}
	out.Start(len(a.threads), remedy)
	if a.receives != nil {
		out.SettleByStep()
	}
	a.durationsPS = make([]int64, len(a.threads))
	forks := make([]*callspool.Spool, input.Workers())
	for i := range forks {
		forks[i] = out.Fork()
	}
	var mutex sync.Mutex // guards all
	err = in.EachRank(len(a.threads), func(worker, rank int) error {
		found, err := a.readRank(rank, forks[worker])
		mutex.Lock()
		defer mutex.Unlock()
		all.merge(&found)
		return err
	})
	if err != nil {
		return nil, err
	}
	if !all.called {
		return nil, a.errNoMPI()
	}
	a.warn(all)
	return &source{out, a.tracer, all, lower.Run{DurationsPS: a.durationsPS, Nodes: a.nodes}}, nil
}

// findEvents returns the files of all threads.
func (a *archive) findEvents(f *findings) (paths []string, err error) {
	for rank, locations := range a.threads {
		if a.eventFile(locations[0]) == "" {
			return nil, fmt.Errorf("%s lacks %d.evt, the events of rank %d: copy the whole archive",
				a.base, locations[0], rank)
		}
		if a.scoreP && a.localFile(locations[0]) == "" {
			f.caveats[unmappedRanks]++
		}
		for _, location := range locations {
			if path := a.eventFile(location); path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func (a *archive) errNoMPI() error {
	if a.ezTrace {
		return fmt.Errorf("%s holds no MPI calls: record an MPI program with EZTrace's module for your MPI; "+
			"if it uses only calls that EZTrace does not log (%s), record it with Score-P", a.anchor, unloggedCalls)
	}
	return fmt.Errorf("%s holds no MPI: record an MPI program, with scorep --mpp=mpi "+
		"or with EZTrace's module for your MPI", a.anchor)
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
	a.creator = f.text()
	switch {
	case f.bad || min(a.eventChunk, a.definitionChunk) < smallestChunk:
		return fmt.Errorf("%s is cut short or damaged: copy or record it again", a.anchor)
	case substrate != plainFiles:
		return fmt.Errorf("%s: the events are in a SIONlib container, or nowhere: "+
			"record again with SCOREP_TRACING_USE_SION=false", a.anchor)
	case compression != uncompressed:
		return fmt.Errorf("%s: the archive uses OTF2's own compression, which cannot be read: record it without",
			a.anchor)
	}
	version, isScoreP := strings.CutPrefix(a.creator, "Score-P")
	version, _, _ = strings.Cut(strings.TrimSpace(version), ".")
	major, err := strconv.Atoi(version)
	a.scoreP, a.allreduceKeepsRanks = isScoreP, isScoreP && err == nil && major < 6
	name := input.BaseName(a.anchor)
	a.base = filepath.Join(filepath.Dir(a.anchor), strings.TrimSuffix(name, filepath.Ext(name)))
	return nil
}

// eventFile returns the path of a location's events, or "" if it has none.
func (a *archive) eventFile(location uint64) string {
	return a.in.Find(filepath.Join(a.base, fmt.Sprint(location, ".evt")))
}

// localFile returns the path of a location's local definitions, or "" if it has none.
func (a *archive) localFile(location uint64) string {
	return a.in.Find(filepath.Join(a.base, fmt.Sprint(location, ".def")))
}

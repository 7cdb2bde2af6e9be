package otf2

import "strconv"

// domainSharedMemory marks the entries of the system tree that are compute nodes.
const domainSharedMemory = 1

// A systemTree describes the machine, from its root down to where each process ran.
type systemTree struct {
	entries      map[uint64]treeEntry
	sharedMemory map[uint64]bool   // by entry
	entryOf      map[uint64]uint64 // by process, which OTF2 calls a location group
}

type treeEntry struct{ class, parent uint64 }

func newSystemTree() systemTree {
	return systemTree{map[uint64]treeEntry{}, map[uint64]bool{}, map[uint64]uint64{}}
}

func (t *systemTree) define(r *records) {
	switch id := r.number(); r.kind {
	case defineTreeEntry:
		r.skip(1) // the name
		t.entries[id] = treeEntry{class: r.number(), parent: r.number()}
	case defineTreeDomain:
		if r.byte() == domainSharedMemory {
			t.sharedMemory[id] = true
		}
	case defineProcess:
		r.skip(1) // the name
		r.byte()
		t.entryOf[id] = r.number()
	}
}

// nodeOf names the compute node of a location: the nearest entry above it that is marked as one. It returns "" if
// there is none, as under EZTrace, whose one entry stands for the program wherever its ranks ran.
func (d *rawDefinitions) nodeOf(location uint64) string {
	process, isThread := d.processOf[location]
	id, placed := d.tree.entryOf[process]
	if !isThread || !placed {
		return ""
	}
	for range len(d.tree.entries) { // a damaged tree may have a cycle
		entry, defined := d.tree.entries[id]
		if !defined {
			break
		}
		if d.tree.sharedMemory[id] || d.strings[entry.class] == "node" {
			return strconv.FormatUint(id, 10)
		}
		id = entry.parent
	}
	return ""
}

package otf2

import (
	"slices"
	"strings"

	"github.com/vefkit/vefkit/vef/convert/internal/calltree"
	"github.com/vefkit/vefkit/vef/convert/internal/lower"
)

// ownRegion returns the region for a definition that is no MPI call, or nil unless it is a part of the program. The
// tracer's own regions are not, and neither are the calls of other libraries that Score-P wraps, such as OpenMP's.
func (a *archive) ownRegion(r rawRegion, d *rawDefinitions) *region {
	const roleArtificial = 31
	name, symbol := d.strings[r.name], d.strings[r.symbol]
	switch {
	case r.role == roleArtificial, a.ezTrace && (name == ezTraceThread || name == ezTraceEnd):
		return nil
	case r.paradigm == paradigmCompiler:
		// The name may be a signature, and the symbol of a Fortran procedure has the compiler's decorations.
		if symbol != "" && strings.Contains(name, "(") {
			name = symbol
		}
		return &region{name: calltree.FunctionName(name), role: own}
	case r.paradigm == paradigmUser, r.paradigm == paradigmUnknown, r.paradigm == paradigmKokkos:
		return &region{name: calltree.Name(name), role: own}
	}
	return nil
}

// mark passes on an entry into or an exit from one of the program's own regions. Only those of the main thread count,
// outside MPI's calls and before MPI_Finalize. The calls of other threads fall into the region that it is in.
func (r *reader) mark(kind lower.Kind, name string) {
	if !r.isMain || r.depth > 0 {
		return
	}
	if kind == lower.Enter {
		r.openRegions++
	} else {
		r.openRegions = max(r.openRegions-1, 0)
	}
	if r.finalized {
		return
	}
	c := lower.Call{Kind: kind, Name: name}
	// While another thread is in MPI, that call's end decides whether the time is computation.
	if !slices.ContainsFunc(r.running, func(t *thread) bool { return t.depth > 0 }) {
		c.TimePS = r.passTime() * 1000
	}
	r.marked = true
	r.add(&c)
}

package otf2

import "strings"

// A region is an MPI call.
type region struct {
	name string
	role role
}

type role uint8

const (
	plain role = iota
	initializes
	finalizes
	waitsOne
	waitsAll
	polls

	// These move data or wait for other ranks, so something is lost if they hold no event.
	exchanges // sends and receives, and may have no peer for either
	blockingCollective
	moves
	movesLater // and returns a request
)

var roles = func() map[string]role {
	const collectives = "barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw " +
		"allreduce reduce reduce_scatter reduce_scatter_block scan exscan"
	all := map[string]role{}
	for r, names := range map[role]string{
		initializes: "init init_thread", finalizes: "finalize",
		waitsOne: "wait waitany", waitsAll: "waitall", polls: "waitsome test testany testsome testall",
		exchanges: "sendrecv sendrecv_replace", blockingCollective: collectives,
		moves: "put get accumulate get_accumulate fetch_and_op compare_and_swap win_fence win_lock win_unlock win_post " +
			"win_start win_complete win_wait file_open file_close file_sync comm_spawn comm_spawn_multiple comm_connect comm_accept comm_join",
		movesLater: "rput rget raccumulate rget_accumulate isendrecv isendrecv_replace i" + strings.ReplaceAll(collectives, " ", " i"),
	} {
		for _, name := range strings.Fields(names) {
			all[name] = r
		}
	}
	return all
}()

// classify returns nil for a region that is no MPI call. It goes by the name, since
// EZTrace does not give MPI's regions their paradigm.
func classify(name string) *region {
	call, ok := strings.CutPrefix(strings.ToLower(name), "mpi_")
	// Programs have functions of their own such as mpi_setup, and EZTrace's Fortran calls look like mpi_wait_.
	r := &region{name, roles[strings.TrimRight(call, "_")]}
	switch {
	case !ok || !strings.HasPrefix(name, "MPI_") && !strings.HasSuffix(name, "_"):
		return nil
	case strings.Contains(call, "neighbor_all"),
		strings.HasPrefix(call, "file_") && !strings.HasSuffix(call, "_end") && (strings.Contains(call, "read") || strings.Contains(call, "write")):
		r.role = moves
	}
	return r
}

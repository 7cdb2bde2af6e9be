package otf2

import (
	"strings"

	"github.com/vefkit/vefkit/vef"
)

// A region is an MPI call or, with the role own, a part of the program.
type region struct {
	name string // as the archive spells it
	call string // in lower case, without MPI_ and the suffixes of its binding
	role role
	mode vef.SendMode // of a send, or of the persistent one that it defines

	largeCount     bool // the _c form
	returnsRequest bool
	neighborhood   bool
}

// A role says what a call means if it holds no event, and what its events mean if it does.
type role uint8

const (
	// moves is every call that is not known to be harmless. If it holds no event, it is skipped and counted.
	moves role = iota
	blockingCollective
	definesOpaque // a persistent collective or a partitioned transfer, whose starts log nothing

	own // no MPI call
	local
	initializes
	finalizes
	duplicates // a communicator, with its topology
	definesSend
	frees

	waitsOne
	waitsAll
	polls

	// These hold no event if their peer is MPI_PROC_NULL.
	transfers
	exchanges
	starts
	accesses

	probes
	matches         // MPI_Mprobe
	receivesMatched // MPI_Mrecv and MPI_Imrecv
)

// isLocal is true for the calls that neither move data nor wait.
func (r role) isLocal() bool { return own <= r && r <= frees }

const collectiveCalls = `barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall alltoallv alltoallw
	allreduce reduce reduce_scatter reduce_scatter_block scan exscan
	neighbor_allgather neighbor_allgatherv neighbor_alltoall neighbor_alltoallv neighbor_alltoallw`

// localCalls return without any other rank's help. A probe that does not block is among them: the receive
// that follows it waits for the message.
const localCalls = `
	abort address alloc_mem free_mem buffer_attach buffer_detach cancel test_cancelled iprobe improbe recv_init
	initialized finalized is_thread_main query_thread pcontrol wtime wtick reduce_local register_datarep
	dims_create topo_test get_address get_count get_elements get_elements_x get_library_version
	get_processor_name get_version get_hw_resource_info cart_coords cart_get cart_map cart_rank cart_shift
	cartdim_get graph_get graph_map graph_neighbors graph_neighbors_count graphdims_get dist_graph_neighbors
	dist_graph_neighbors_count grequest_start grequest_complete open_port close_port sizeof comm_rank comm_size
	comm_compare comm_group comm_remote_group comm_remote_size comm_test_inter comm_attach_buffer win_attach
	win_detach win_shared_query win_sync file_seek file_set_info f_sync_reg`

// handleCalls make and free communicators and windows. Their traffic is the library's own, and is left out.
const handleCalls = `
	comm_create comm_create_group comm_create_from_group comm_split comm_split_type comm_idup comm_idup_with_info
	comm_free comm_disconnect comm_set_info intercomm_create intercomm_create_from_groups intercomm_merge
	cart_create cart_sub graph_create dist_graph_create dist_graph_create_adjacent session_init session_finalize
	win_create win_create_dynamic win_allocate win_allocate_shared win_free win_set_info`

// Whole families of calls are local, and are known by how their names start or end.
const (
	localPrefixes = `
		type_ group_ info_ op_ status_ errhandler_ error_ add_error_ remove_error_ attr_ keyval_ aint_ t_ pack
		unpack comm_get_ win_get_ file_get_ session_get_ query_ abi_`
	localSuffixes = "_c2f _f2c _toint _fromint _errhandler _keyval _set_attr _delete_attr _set_name"
)

var roles = func() map[string]role {
	all := map[string]role{}
	for r, names := range map[role]string{
		blockingCollective: collectiveCalls, local: localCalls + " " + handleCalls,
		initializes: "init init_thread", finalizes: "finalize", duplicates: "comm_dup comm_dup_with_info",
		definesSend: "send_init ssend_init bsend_init rsend_init", frees: "request_free",
		waitsOne: "wait waitany", waitsAll: "waitall",
		polls: `waitsome test testany testsome testall
			request_get_status request_get_status_any request_get_status_some request_get_status_all`,
		transfers: "send ssend bsend rsend recv isend issend ibsend irsend irecv",
		exchanges: "sendrecv sendrecv_replace", starts: "start startall",
		accesses: `put get accumulate get_accumulate fetch_and_op compare_and_swap rput rget raccumulate rget_accumulate
			win_flush win_flush_all win_flush_local win_flush_local_all`,
		probes: "probe", matches: "mprobe", receivesMatched: "mrecv imrecv",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = r
		}
	}
	return all
}()

var sendModes = map[string]vef.SendMode{"ssend": vef.Synchronous, "bsend": vef.Buffered, "rsend": vef.Ready}

// classify returns nil for a region that is no MPI call. Programs have functions of their own such as mpi_setup,
// so a name that is not known counts only if mayBeMPI is set.
func classify(name string, mayBeMPI bool) *region {
	r := &region{name: name}
	spelling := strings.TrimRight(name, "() ")
	prefix, call, _ := strings.Cut(strings.ToLower(spelling), "_")
	// EZTrace's Fortran calls look like mpi_wait_.
	if prefix != "mpi" && prefix != "mpix" || !strings.HasPrefix(name, "MPI") && !strings.HasSuffix(spelling, "_") {
		return nil
	}
	call = strings.TrimRight(call, "_")
	for _, binding := range []string{"_f08ts", "_f08", "_fts", "_f", "_cptr"} {
		call = strings.TrimSuffix(call, binding)
	}
	r.call, r.largeCount = strings.CutSuffix(call, "_c")

	var known bool
	r.role, known = roles[r.call]
	switch {
	case known:
	case !mayBeMPI:
		return nil
	case hasAny(r.call, strings.HasPrefix, localPrefixes), hasAny(r.call, strings.HasSuffix, localSuffixes):
		r.role = local
	case strings.HasSuffix(r.call, "_init"):
		r.role = definesOpaque
	}
	blockingForm, immediate := strings.CutPrefix(r.call, "i")
	r.returnsRequest = immediate && !r.role.isLocal() || r.role == starts || r.role == accesses && r.call[0] == 'r'
	r.mode = sendModes[strings.TrimSuffix(blockingForm, "_init")]
	r.neighborhood = strings.HasPrefix(blockingForm, "neighbor_")
	return r
}

func hasAny(call string, has func(string, string) bool, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if has(call, part) {
			return true
		}
	}
	return false
}

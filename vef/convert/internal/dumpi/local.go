package dumpi

import (
	"slices"
	"strings"
)

// These tables name the calls that neither move data nor wait, without "MPI_". Any other call that is
// not converted is counted as skipped. They go beyond DUMPI's own table, for the text of extended tracers.
// Buffer_detach is among them, since it only waits for buffered sends, which are converted.
var (
	localPrefixes = strings.Fields(`Add_error_ Aint_ Attr_ Comm_get_ Errhandler_ Error_ Function_ Group_ Info_ Keyval_
		Op_ Pack Status_ T_ Type_ Unpack`)
	localSuffixes = strings.Fields(`_attr _c2f _errhandler _f2c _get_name _keyval _set_name`)
	localNames    = strings.Fields(`Abort Address Alloc_mem Buffer_attach Buffer_detach Cart_coords Cart_get Cart_map
		Cart_rank Cart_shift Cartdim_get Close_port Comm_compare Comm_rank Comm_remote_size Comm_test_inter Dims_create
		Dist_graph_neighbors Dist_graph_neighbors_count File_get_amode File_get_atomicity File_get_byte_offset
		File_get_group File_get_info File_get_position File_get_type_extent File_get_view File_seek Finalized Free_mem
		Get_address Get_count Get_elements Get_elements_x Get_library_version Get_processor_name Get_version Graph_get
		Graph_map Graph_neighbors Graph_neighbors_count Graphdims_get Grequest_complete Initialized Is_thread_main
		Open_port Pcontrol Query_thread Reduce_local Register_datarep Test_cancelled Topo_test Win_attach Win_detach
		Win_get_info Win_shared_query Win_sync Wtick Wtime`)
)

// isLocal reports whether a call is known to concern only its own process.
func isLocal(name string) bool {
	name = strings.TrimPrefix(name, "MPI_")
	return slices.Contains(localNames, name) ||
		slices.ContainsFunc(localPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
		slices.ContainsFunc(localSuffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

package pytorch

import (
	"slices"
	"strings"
)

// isNCCLKernel reports whether a kernel does a call of ProcessGroupNCCL, as those of NCCL, RCCL and MSCCL do. args is
// nil unless its arguments name a collective.
func isNCCLKernel(name string, args *arguments) bool {
	begins := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	if begins("nccl", "rccl", "mscclKernel") {
		return true
	}
	// The profiler gives a call's arguments to all that the call launches, which includes PyTorch's copies and checks.
	return args.isCall() && !args.isAlone() && !begins("Memcpy", "Memset", "at::") &&
		!strings.Contains(name, "checkForNaN")
}

// libraries lists pieces of the names of kernels that communicate without ProcessGroupNCCL.
var libraries = []struct{ piece, library string }{
	{"multimem_", "symmetric memory"}, {"_shot_all_reduce_kernel", "symmetric memory"},
	{"deep_ep::", "DeepEP"}, {"dpsk::ep::", "DeepEP"},
	{"nvshmem", "NVSHMEM"}, {"rocshmem", "rocSHMEM"}, {"mscclpp", "MSCCL++"},
	{"userbuffers_", "Transformer Engine's userbuffers"},
	// These are in vLLM, SGLang, FlashInfer and TensorRT-LLM.
	{"cross_device_reduce", "a custom allreduce"}, {"quickreduce::", "a custom allreduce"},
	{"allreduce_fusion", "a custom allreduce"}, {"ShotAllReduceKernel", "a custom allreduce"},
}

// libraryOf returns the library other than NCCL for which a kernel communicates, or "".
func libraryOf(name string) string {
	for _, known := range libraries {
		if strings.Contains(name, known.piece) {
			return known.library
		}
	}
	return ""
}

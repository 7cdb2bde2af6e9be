package main

import (
	"math"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"unsafe"
)

// hugeHeapBytes is how much of the heap gets huge pages. It takes address space, and no memory until it is used.
const hugeHeapBytes = 512 << 20

// useHugePages asks for transparent huge pages under the heap, where the kernel gives them only on request. A replay
// jumps between the state of thousands of nodes and tasks, and spends a tenth of its time or more on TLB misses and
// page faults if the pages are small.
//
// Go has no setting for this, and maps its heap only as it grows. So the function allocates a block that it never
// touches, advises the kernel about that range, and frees the block for later allocations to fill.
func useHugePages() {
	mode, _ := os.ReadFile("/sys/kernel/mm/transparent_hugepage/enabled") // empty if the kernel has none
	if !strings.Contains(string(mode), "[madvise]") || strings.Contains(os.Getenv("GODEBUG"), "disablethp=1") ||
		!canReserve(hugeHeapBytes) {
		return
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // The block must not start a collection of its own.
	block := make([]byte, hugeHeapBytes)
	toPage := -uintptr(unsafe.Pointer(&block[0])) % uintptr(os.Getpagesize())
	_ = syscall.Madvise(block[toPage:], syscall.MADV_HUGEPAGE) // If this fails, the pages stay small.
	debug.FreeOSMemory()
}

// canReserve reports whether the process has address space to spare for an allocation, whose failure would be fatal.
func canReserve(bytes int) bool {
	for _, resource := range []int{syscall.RLIMIT_AS, syscall.RLIMIT_DATA} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) != nil || limit.Cur != math.MaxUint64 {
			return false
		}
	}
	trial, err := syscall.Mmap(-1, 0, 2*bytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	return err == nil && syscall.Munmap(trial) == nil
}

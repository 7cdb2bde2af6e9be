package command

import (
	"math"
	"os"
	"syscall"
)

// The restart happens here, and not in Main, because a command's main may set off the first garbage collection. That
// starts a thread for each core, which can already exceed the limit.
func init() { saveAddressSpace() }

// saveAddressSpace keeps the C library from using up a limit on address space, as `ulimit -v` and batch systems set it.
//
// Where a C compiler is installed, Go links glibc for the sake of our dependencies. For each thread, glibc reserves a
// malloc arena of 64 MiB and a stack of usually 8 MiB, which we hardly touch. On 16 cores that is all of a limit of
// 2 GiB. It reads both settings only when a program starts, so the process starts over.
func saveAddressSpace() {
	const arenas, unlimited, threadStack = "MALLOC_ARENA_MAX", math.MaxUint64, 2 << 20
	var space, stack syscall.Rlimit
	if os.Getenv(arenas) != "" || syscall.Getrlimit(syscall.RLIMIT_AS, &space) != nil || space.Cur == unlimited {
		return
	}
	program, err := os.Executable()
	if err != nil || os.Setenv(arenas, "1") != nil {
		return
	}
	if syscall.Getrlimit(syscall.RLIMIT_STACK, &stack) == nil && stack.Cur > threadStack {
		_ = syscall.Setrlimit(syscall.RLIMIT_STACK, &syscall.Rlimit{Cur: threadStack, Max: stack.Max})
	}
	_ = syscall.Exec(program, os.Args, os.Environ()) // If this fails, the run goes on with less room.
}

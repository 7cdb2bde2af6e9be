package replay

import (
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// mostDefaultThreads is the most threads that a run uses unless Options.Threads asks for more. The threads meet at a
// barrier after every lookahead window, so each further thread gains less.
const mostDefaultThreads = 8

// defaultThreads returns the threads for a run that has not asked for a number. A thread that shares its core keeps all
// the others waiting at the barrier, so on a busy machine one thread is quicker than several.
func defaultThreads() int {
	// A core may be taken just for an instant, by this process's own collector for one.
	const looks, betweenLooks = 4, time.Millisecond
	wanted, threads := min(runtime.GOMAXPROCS(0), mostDefaultThreads), 1
	for look := 0; look < looks && threads < wanted; look++ {
		if look > 0 {
			time.Sleep(betweenLooks)
		}
		stat, _ := os.ReadFile("/proc/stat")
		cores, known := coresAtHand(string(stat))
		if !known {
			return wanted
		}
		threads = max(threads, min(cores, wanted))
	}
	return threads
}

// coresAtHand returns the machine's cores less the other running threads, from the text of Linux's /proc/stat.
func coresAtHand(stat string) (cores int, known bool) {
	_, rest, _ := strings.Cut(stat, "\nprocs_running ")
	number, _, _ := strings.Cut(rest, "\n")
	running, err := strconv.Atoi(number)
	return strings.Count(stat, "\ncpu") - max(running-1, 0), err == nil
}

package replay

import "testing"

func TestBusyCoresAreNotAtHand(t *testing.T) {
	const fourCores = "cpu  9 0 9\ncpu0 1 0 1\ncpu1 1 0 1\ncpu2 1 0 1\ncpu3 1 0 1\nintr 5 0\nprocesses 77\nprocs_running "
	for running, want := range map[string]int{"1": 4, "3": 2, "9": -4} { // the reader is one of those that run
		if got, known := coresAtHand(fourCores + running + "\nprocs_blocked 0\n"); got != want || !known {
			t.Errorf("with %s running, %d cores are at hand, want %d", running, got, want)
		}
	}
	if _, known := coresAtHand(""); known {
		t.Error("a system without the file is taken to be known")
	}
}

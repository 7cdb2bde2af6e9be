package vef_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/vefkit/vefkit/vef"
)

func TestTasksWithoutRecordsTakeUnderAByteEach(t *testing.T) {
	const tasks = 1 << 22
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	trace := must(vef.Load(t.Context(), strings.NewReader("VEF3 4194304 1 0 0 0 0 1000\n0 4194303 7 5 0 0 -1\n"), "t.vef"))
	defer trace.Close()
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes >= tasks {
		t.Errorf("loading took %d bytes", bytes)
	}
	var s vef.Step
	if err := trace.Program(tasks - 1).Next(&s); err != nil || s.Dst != 7 || trace.Program(tasks/2).Next(&s) == nil {
		t.Errorf("the last task's step is %+v (%v), and should be the only one", s, err)
	}
}

package study

import (
	"fmt"
	"testing"

	"github.com/vefkit/vefkit/analysis/study/internal/studytest"
)

func TestAStudyVariesThePlacementAndListsTheRecordedTime(t *testing.T) {
	b := newBench(t)
	b.Write("t.vef", studytest.TwoNodes)
	b.run(studytest.TwoNodesStudy + "[vary]\n'job.0.placement' = ['packed', 'recorded']")
	if got := fmt.Sprint(b.Column("jobs", "time_ps"), b.Column("jobs", "recorded_ps")); got != "[9200000 8100000] [9000000 9000000]" {
		t.Errorf("got %s", got)
	}
}

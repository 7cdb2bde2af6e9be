package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// againstRecorded returns the line that compares a job's predicted time with its recorded time, or "" if the trace has
// no recorded time.
func (j *Job) againstRecorded() string {
	if j.RecordedTime == nil || j.RecordedMPI == nil {
		return ""
	}
	inside := "inside the library"
	if strings.Contains(j.Library, "mpi") {
		inside = "inside MPI"
	}
	recorded, recordedInside := j.RecordedTime.Rounded(), j.RecordedMPI.Rounded()
	if j.Predicted == nil || j.PredictedMPI == nil {
		reason := "the job did not finish"
		if j.ComputeScaled {
			reason = "its computation is scaled"
		}
		return words.Labelled("recorded", "%s, %s %s; not compared, since %s", recorded, inside, recordedInside, reason)
	}
	change := ""
	if *j.RecordedTime > 0 {
		change = fmt.Sprintf(" (%+.1f%%)", 100*(float64(*j.Predicted)/float64(*j.RecordedTime)-1))
	}
	return words.Labelled("predicted", "%s against %s recorded%s; %s %s against %s",
		j.Predicted.Rounded(), recorded, change, inside, j.PredictedMPI.Rounded(), recordedInside)
}

// layoutNote names the first job whose ranks are grouped on hosts differently than in the traced run. It returns "" if
// there is no such job.
func layoutNote(jobs []Job) string {
	sameOrUnknown := func(j Job) bool { return !j.LayoutDiffers || j.RecordedNodes == nil }
	differing := slices.DeleteFunc(slices.Clone(jobs), sameOrUnknown)
	if len(differing) == 0 {
		return ""
	}
	first, others := &differing[0], ""
	if len(differing) > 1 {
		others = " The same goes for " + wording.Count(int64(len(differing)-1), "other job.", "other jobs.")
	}
	return fmt.Sprintf("%s was recorded on %s, and is laid out differently here: "+
		"job.%d.placement=recorded keeps its layout.%s",
		words.FileName(first.Trace), wording.Count(int64(*first.RecordedNodes), "node", "nodes"), first.Job, others)
}

// Package summary describes a run in brief, the same whether it has just ended or is read back.
package summary

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/vefkit/vefkit/analysis/internal/words"
	"github.com/vefkit/vefkit/netmodel"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
	"github.com/vefkit/vefkit/vef/support/wording"
)

// A Report is a run in brief, as vef-replay prints it. A part is nil if there was nothing to
// measure, or if the run folder lacks its table.
type Report struct {
	replay.Summary
	Jobs            []Job  `json:"jobs"`
	Delay           *Delay `json:"delay"`
	BusiestPort     *Port  `json:"busiest_port"`
	MostStalledPort *Port  `json:"most_stalled_port"`
	// Deadlock names the blocked tasks or the fabric's cycle of ports, if that is the status.
	Deadlock string `json:"deadlock,omitempty"`
	// Undelivered names the messages that were given up, likewise.
	Undelivered string `json:"undelivered,omitempty"`

	// The run's fabric and its replay.warmup, which run.json has.
	Fabric netmodel.Description `json:"-"`
	Warmup unit.Time            `json:"-"`
}

// A Job describes one job over the whole run.
type Job struct {
	Job   int       `json:"job"`
	Trace string    `json:"trace"`
	Tasks int       `json:"tasks"`
	Start unit.Time `json:"start_ps"`
	// Finish is when its last task had ended and its last message had arrived.
	Finish *unit.Time `json:"finish_ps"`
	// WaitShare is the fraction of its tasks' time that they did not compute.
	WaitShare float64 `json:"wait_share"`
	// Protocol is zero in a folder that was written before jobs had libraries.
	replay.Protocol
	// Recorded is zero if its trace says nothing about the run that was traced.
	replay.Recorded
	// Predicted is the time from Start to Finish, and PredictedMPI its tasks' mean wait. They are nil unless they can be
	// compared with the recorded ones: if it has those, has finished, and its computation was not scaled.
	Predicted    *unit.Time `json:"predicted_ps"`
	PredictedMPI *unit.Time `json:"predicted_mpi_ps"`
}

// A Delay describes the messages that finished in the measured window.
type Delay struct {
	Duration Distribution `json:"duration_ps"` // from issue to finish
	Slowdown Distribution `json:"slowdown"`    // duration, less the wait for a late receiver, over ideal duration
	// The fractions of all their durations together.
	IdealShare        float64 `json:"ideal_share"`
	SourceWaitShare   float64 `json:"source_wait_share"`
	NetworkWaitShare  float64 `json:"network_wait_share"`
	RecoveryShare     float64 `json:"recovery_share"`
	SlotWaitShare     float64 `json:"slot_wait_share"`     // a part of SourceWaitShare
	ReceiverWaitShare float64 `json:"receiver_wait_share"` // a part of SourceWaitShare
	HostWaitShare     float64 `json:"host_wait_share"`     // a part of SourceWaitShare
	CostShare         float64 `json:"cost_share"`          // a part of IdealShare
}

// A Distribution describes many values. Its percentiles may be up to 0.1% high.
type Distribution struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// A Port names a port and the fraction of the measured window that it
// spent busy, or stalled.
type Port struct {
	Port  int     `json:"port"`
	From  string  `json:"from_node"`
	To    string  `json:"to_node"`
	Share float64 `json:"share"`
}

// MessageTime adds up the messages that finished in the measured window, in picoseconds.
type MessageTime struct {
	Messages int64 `json:"messages"`
	// Total is the sum of the next four.
	Total        float64 `json:"total_ps"`
	Transfer     float64 `json:"transfer_ps"`
	SourceWait   float64 `json:"source_wait_ps"`
	NetworkWait  float64 `json:"network_wait_ps"`
	Recovery     float64 `json:"recovery_ps"`
	SlotWait     float64 `json:"slot_wait_ps"`     // a part of SourceWait
	ReceiverWait float64 `json:"receiver_wait_ps"` // a part of SourceWait
	HostWait     float64 `json:"host_wait_ps"`     // a part of SourceWait
	Cost         float64 `json:"cost_ps"`          // a part of Transfer
}

// InHosts returns the time that the hosts' costs took, alone and by contending.
func (t *MessageTime) InHosts() float64 { return t.Cost + t.HostWait }

// AtSource returns the wait at the source that is neither for a late receiver nor for the hosts' costs.
func (t *MessageTime) AtSource() float64 { return max(t.SourceWait-t.ReceiverWait-t.HostWait, 0) }

// String lays the report out for people.
func (r *Report) String() string {
	var text strings.Builder
	line := func(label, format string, args ...any) { text.WriteString(words.Labelled(label, format, args...)) }
	line("status", "%s", r.Status)
	line("fabric", "%s, %s, %s, %s links", r.Fabric.Kind,
		wording.Count(int64(r.Fabric.Hosts), "host", "hosts"), wording.Count(int64(r.Fabric.Switches), "switch", "switches"), r.Fabric.Rates())
	if r.Fabric.MappedShare != nil {
		line("voqsw", "%s", r.Fabric.Mapping())
	}
	if r.Status == replay.Complete {
		line("makespan", "%s", r.Makespan.Rounded())
	} else {
		line("stopped at", "%s, with %s on the way", r.Makespan.Rounded(), wording.Count(r.Unfinished, "message", "messages"))
	}
	for _, job := range r.Jobs {
		end := "unfinished"
		if job.Finish != nil {
			end = "done at " + job.Finish.Rounded()
		}
		library := ""
		if job.Library == "none" {
			library = " as bare flows"
		} else if job.Library != "" {
			library = " under " + job.Library
		}
		line("job "+strconv.Itoa(job.Job), "%s: %s%s, %s, waiting %s of the time",
			words.FileName(job.Trace), wording.Count(int64(job.Tasks), "task", "tasks"), library, end, words.Percent(job.WaitShare))
		text.WriteString(job.againstRecorded())
	}
	if r.Warmup > 0 {
		line("measured", "%s after a warm-up of %s", r.Measured.Rounded(), r.Warmup.Rounded())
	}
	line("traffic", "%s, %s in %s", wording.Count(r.Messages, "message", "messages"), r.Bytes.Rounded(), wording.Count(r.Packets, "packet", "packets"))
	if d := r.Delay; d != nil {
		line("message time", "%s", d.Duration.Format(words.Duration))
		line("slowdown", "%s", d.Slowdown.Format(words.Factor))
		line("time went to", "%s", d.parts())
		if d.SlotWaitShare > 0 {
			line("throttling", "%s of that time was waiting at the source for a slot", words.Percent(d.SlotWaitShare))
		}
	}
	if r.Fabric.Sleeps {
		line("link energy", "%s, %s of what the links would take without sleeping", words.Joules(r.Energy), words.Percent(r.RelativeEnergy))
	}
	if incidents := r.incidents(); len(incidents) > 0 {
		line("congestion", "%s", strings.Join(incidents, ", "))
	}
	if p := r.BusiestPort; p != nil {
		line("busiest port", "%s, sending %s of the time", words.Port(p.Port, p.From, p.To), words.Percent(p.Share))
	}
	if p := r.MostStalledPort; p != nil {
		line("most stalled", "%s, held back by the next switch %s of the time", words.Port(p.Port, p.From, p.To), words.Percent(p.Share))
	}
	for _, note := range r.notes() {
		text.WriteString(words.Note(note))
	}
	return text.String()
}

// shareWithout returns a share without some parts of it, and 0 if only an error of rounding is left.
func shareWithout(share, parts float64) float64 {
	if share-parts < 1e-12 {
		return 0
	}
	return share - parts
}

// parts says what the messages' time went to. The hosts' costs and the wait for receivers stand apart from the parts that hold them.
func (d *Delay) parts() string {
	parts := []string{words.Percent(shareWithout(d.IdealShare, d.CostShare)) + " bare transfer"}
	if d.CostShare > 0 {
		parts = append(parts, words.Percent(d.CostShare+d.HostWaitShare)+" host costs")
	}
	if d.ReceiverWaitShare > 0 {
		parts = append(parts, words.Percent(d.ReceiverWaitShare)+" waiting for late receivers")
	}
	parts = append(parts, words.Percent(shareWithout(d.SourceWaitShare, d.ReceiverWaitShare+d.HostWaitShare))+" waiting at the source",
		words.Percent(d.NetworkWaitShare)+" waiting in the network")
	if d.RecoveryShare > 0 {
		parts = append(parts, words.Percent(d.RecoveryShare)+" recovering from loss")
	}
	return strings.Join(parts, ", ")
}

// incidents lists the counts of the mechanisms that had anything to do.
func (r *Report) incidents() (list []string) {
	for _, c := range []struct {
		n    int64
		noun string
	}{{r.Pauses, "pause"}, {r.Marks, "mark"}, {r.Isolations, "isolation"}, {r.Drops, "drop"}, {r.Retransmits, "retransmit"}, {r.Timeouts, "timeout"}} {
		if c.n > 0 {
			list = append(list, wording.Count(c.n, c.noun, c.noun+"s"))
		}
	}
	return list
}

// Format gives the median, the 99th percentile and the maximum, each as value writes it.
func (d Distribution) Format(value func(float64) string) string {
	return fmt.Sprintf("median %s, 99th percentile %s, max %s", value(d.P50), value(d.P99), value(d.Max))
}

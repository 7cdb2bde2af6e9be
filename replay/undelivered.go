package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vefkit/vefkit/netmodel"
)

// explainUndelivered returns the report for messages whose flows gave up at transport.retries. It sorts the messages
// by their issue time, and lists the earliest.
func (r *Replay) explainUndelivered(messages []*netmodel.Delivery) error {
	slices.SortFunc(messages, func(a, b *netmodel.Delivery) int {
		return cmp.Or(cmp.Compare(a.Issue, b.Issue), a.Job-b.Job, cmp.Compare(a.ID, b.ID))
	})
	var text strings.Builder
	fmt.Fprintf(&text, "undelivered: the flows of these messages made no progress, "+
		"and gave up at transport.retries=%d", r.config.Transport.Retries)
	for _, m := range messages[:min(len(messages), maxReportLines)] {
		fate := fmt.Sprintf("%v of %v arrived", m.Delivered, m.Bytes)
		if m.Handshake {
			fate = "its handshake was lost"
		}
		trace := r.jobs[m.Job].trace.Name()
		fmt.Fprintf(&text, "\n  %s: message %d, from host %d to host %d: %s", trace, m.ID, m.SrcHost, m.DstHost, fate)
	}
	if len(messages) > maxReportLines {
		fmt.Fprintf(&text, "\n  and %d more", len(messages)-maxReportLines)
	}
	text.WriteString("\nraise transport.retries or transport.timeout, or make the fabric lose less")
	return errors.New(text.String())
}

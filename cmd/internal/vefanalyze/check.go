package vefanalyze

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/vefkit/vefkit/cmd/internal/command"
	"github.com/vefkit/vefkit/netmodel/unit"
	"github.com/vefkit/vefkit/replay"
)

// findings is what check prints.
type findings struct {
	Status      replay.Status `json:"status"`
	Tasks       int           `json:"tasks"`
	Agents      int           `json:"agents"`
	Records     int64         `json:"records"`
	Collectives int64         `json:"collectives"`
	// With the collectives expanded by their default algorithms:
	Messages int64     `json:"messages"`
	Bytes    unit.Size `json:"bytes"`
	Makespan unit.Time `json:"makespan_ps"`
}

func check(c *cli.Context) error {
	path, err := command.OnlyArgument(c, "trace")
	if err != nil {
		return err
	}
	trace, err := command.LoadTrace(c, path)
	if err != nil {
		return err
	}
	defer trace.Close()
	progress := command.NewProgress(c.App.ErrWriter)
	result, err := replay.Ideal(c.Context, trace, replay.Options{Progress: progress.Simulated})
	progress.Clear()
	if err != nil {
		return err
	}
	h, s := trace.Header(), result.Summary
	if s.Status == replay.Interrupted {
		return context.Canceled
	}
	f := findings{
		Status: s.Status, Tasks: trace.Ranks(), Agents: h.Tasks - trace.Ranks(),
		Records: h.Messages + h.CollectiveLines, Collectives: h.Collectives,
		Messages: s.Messages, Bytes: s.Bytes, Makespan: s.Makespan,
	}
	tasks := humanize.Comma(int64(f.Tasks))
	if f.Agents > 0 {
		tasks += ", and agents: " + humanize.Comma(int64(f.Agents))
	}
	text := fmt.Sprintf(`%s is valid and runs to its end
tasks           %s
records         %s
collectives     %s
messages        %s with those of the collectives, %s in all
ideal makespan  %s
`, path, tasks, humanize.Comma(f.Records), humanize.Comma(f.Collectives),
		humanize.Comma(f.Messages), f.Bytes.Rounded(), f.Makespan.Rounded())
	if result.Deadlock == nil {
		return command.Print(c, f, text)
	}
	if err := command.Print(c, f, ""); err != nil {
		return err
	}
	return command.Failed(result.Deadlock)
}

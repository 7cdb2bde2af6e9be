package replay

import (
	"errors"
	"fmt"
	"io"

	"github.com/vefkit/vefkit/vef"
)

// checkRoutes returns an error for the job's first message whose hosts do not reach each other. The messages of
// collectives, and the handshakes that go back, follow only from the run, which ends with such an error when it meets
// one without a route.
func (j *job) checkRoutes() error {
	var step vef.Step
	for task := range j.tasks {
		program := j.trace.Program(task)
		for err := program.Next(&step); !isEnd(err); err = program.Next(&step) {
			if err != nil {
				return err
			}
			if step.Collective {
				continue
			}
			if err := j.replay.network.CheckPair(j.hostOf[task], j.hostOf[step.Dst]); err != nil {
				return fmt.Errorf("%s:%d: task %d of job %d sends to task %d, but %w",
					j.trace.Name(), step.Line, task, j.index, step.Dst, err)
			}
		}
	}
	return nil
}

// isEnd reports whether reading a trace's task has come to its end.
func isEnd(err error) bool { return errors.Is(err, io.EOF) }

package compare

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
)

// Main runs a comparison until it ends or the user interrupts it. If it fails, Main prints the error after the
// program's name, and exits with status 1.
func Main(program string, run func(ctx context.Context, stdout, stderr io.Writer) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, program+":", err)
		os.Exit(1)
	}
}

// Plumbline checks the answers of a RAG system against their sources, corrects them, and stores what it found.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"plumbline/services/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to drain. Letting go of the signals makes a second one fatal.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

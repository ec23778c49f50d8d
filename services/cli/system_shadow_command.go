package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
)

// removalWait is ample for a sink to count a full backlog as shed.
const removalWait = time.Minute

func newShadowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shadow",
		Short: "List the shadows on the bus, or remove one for good",
		Long: `A shadow is a pipeline that gets a copy of the live results. It joins when a process starts with --shadow.
These commands use the bus of "plumbline up", or your own with --bus.`,
		Example: `  plumbline serve worker --bus nats://localhost:4222 --shadow new.yaml@10%
  plumbline shadow list
  plumbline shadow remove new`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(
		withShadows(&cobra.Command{Use: "list", Short: "List the shadows, and how many copies wait for each", Args: cobra.NoArgs}, listShadows),
		withShadows(&cobra.Command{
			Use: "remove NAME", Short: "Stop a shadow everywhere, and delete its topic and groups", Args: cobra.ExactArgs(1),
			Long: `Remove stops the shadow in every process. A sink counts the copies that wait as shed, and then deletes the
topic and its groups. The stored results stay. A process that starts with this --shadow brings it back.`,
		}, removeShadow),
	)
	return cmd
}

func withShadows(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, b *outbox, shadows []bus.Shadow) error) *cobra.Command {
	addConfigFlags(cmd, "data", "bus", "topic-prefix")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd)
		if err != nil {
			return err
		}
		b, err := openOutbox(cmd.Context(), cfg, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		defer b.close()
		shadows, err := b.Shadows(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd, args, b, shadows)
	}
	return cmd
}

func listShadows(cmd *cobra.Command, _ []string, b *outbox, shadows []bus.Shadow) error {
	if len(shadows) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There is no shadow. Start one with --shadow.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATE\tSAMPLE\tWAITING\tBACKLOG\tLAST SEEN")
	for _, shadow := range shadows {
		if err := writeShadow(cmd.Context(), table, b, shadow); err != nil {
			return err
		}
	}
	return table.Flush()
}

func writeShadow(ctx context.Context, table io.Writer, b bus.Bus, shadow bus.Shadow) error {
	if shadow.Seen.IsZero() {
		fmt.Fprintf(table, "%s\tabsent\t-\t-\t-\t-\n", printable(shadow.Name))
		return nil
	}
	waiting, err := b.Lag(ctx, b.Topics().Copies(shadow.Name), bus.GroupShadow)
	if err != nil {
		return err
	}
	state := "fed"
	if !shadow.Removed.IsZero() {
		state = "leaving"
	} else if !shadow.Fed(time.Now()) {
		state = "absent"
	}
	fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n",
		printable(shadow.Name), state, percentOf(shadow.Rate), waiting, shadow.Backlog, shadow.Seen.UTC().Format(time.RFC3339))
	return nil
}

// removeShadow leaves the work to a sink, which alone can count what is shed.
func removeShadow(cmd *cobra.Command, args []string, b *outbox, shadows []bus.Shadow) error {
	ctx, name := cmd.Context(), args[0]
	named := func(shadow bus.Shadow) bool { return shadow.Name == name }
	at := slices.IndexFunc(shadows, named)
	if at < 0 {
		return fmt.Errorf(`no shadow is named %q; "plumbline shadow list" gives their names`, name)
	}
	leaving := shadows[at]
	if leaving.Removed = time.Now().UTC(); leaving.Seen.IsZero() {
		leaving.Seen = leaving.Removed
	}
	if err := b.PutShadow(ctx, leaving); err != nil {
		return err
	}
	if b.server != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "The shadow %s is deleted when \"plumbline up\" next runs on this data folder without it.\n", name)
		return nil
	}
	for begun := time.Now(); time.Since(begun) < removalWait; {
		if err := pause.For(ctx, 250*time.Millisecond); err != nil {
			return err
		}
		if shadows, err := b.Shadows(ctx); err == nil && !slices.ContainsFunc(shadows, named) {
			fmt.Fprintf(cmd.ErrOrStderr(), "The shadow %s is removed. Its results stay in the store.\n", name)
			return nil
		}
	}
	return fmt.Errorf("the shadow %s is still there; a sink deletes it once it can reach the store, unless a process starts the shadow again", name)
}

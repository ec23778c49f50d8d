package cli

import "github.com/spf13/cobra"

func newUpCommand() *cobra.Command {
	var demo bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the whole system in one process",
		Long: `Up runs the HTTP API, the pipeline's workers and the sink, on an embedded NATS server and an
embedded ClickHouse unless you name your own. The first start downloads what they need.

Ctrl-C finishes the work in flight and leaves the backlog for the next start.
A second Ctrl-C ends at once. Neither loses an event.`,
		Example: `  plumbline up --demo
  plumbline up --shadow new.yaml --shadow fast@10%
  plumbline up --pipeline fast --data ./data --retention 30d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := newSystem(cmd, allServices)
			if err != nil {
				return err
			}
			s.demo = demo
			return s.run(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&demo, "demo", false, "send made-up traffic through the system and a shadow, and print a running summary")
	addConfigFlags(cmd)
	return cmd
}

package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"plumbline/services/alerter"
)

func newAlertsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alerts",
		Short: "Check a file of alert rules, or send a test notice",
		Long:  `Both commands read the file and its secrets as "up --alerts" and "serve alerter" do, and need no bus or store.`,
		Example: `  plumbline alerts check alerts.yaml
  plumbline alerts test alerts.yaml team-chat`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name a command: check or test")
			}
			return cobra.NoArgs(cmd, args)
		},
		Run: func(*cobra.Command, []string) {}, // Cobra checks the arguments only of a command that can run.
	}
	cmd.AddCommand(&cobra.Command{
		Use: "check FILE", Short: "Name the file's first mistake, or list its rules", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := alerter.Load(args[0])
			if err == nil {
				config.Describe(cmd.OutOrStdout())
			}
			return err
		},
	}, &cobra.Command{
		Use: "test FILE [RECEIVER]...", Short: "Send a test notice to these receivers, or to all", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := alerter.Load(args[0])
			if err != nil {
				return err
			}
			return config.Test(cmd.Context(), cmd.OutOrStdout(), args[1:]...)
		},
	})
	return cmd
}

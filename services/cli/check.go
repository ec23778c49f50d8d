package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"plumbline/pkg/model"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/progress"
	"plumbline/pkg/stage"
	"plumbline/services/cli/internal/report"
)

type checkOptions struct {
	pipeline  string
	format    resultFormat
	failAbove rateLimit
}

func newCheckCommand() *cobra.Command {
	options := checkOptions{format: formatAuto}
	cmd := &cobra.Command{
		Use:   "check FILE|-",
		Short: "Check a file of answers, with no bus or store",
		Long: `Check reads events from a file, or from standard input for "-": one JSON object, an array or
JSON Lines, gzipped or not. On a terminal it shows each answer with its false words marked.
When piped it writes one JSON result a line, in input order.

It exits 0 whatever the verdicts, and 1 if a row could not be read or checked or if the
hallucination rate is above --fail-above.`,
		Example: `  plumbline check examples/answers.jsonl
  plumbline check --pipeline fast --fail-above 5% answers.jsonl.gz > results.jsonl`,
		Args: oneEventFile,
		RunE: func(cmd *cobra.Command, args []string) error { return options.run(cmd, args[0]) },
	}
	cmd.Flags().StringVar(&options.pipeline, "pipeline", "", pipelineUsage())
	cmd.Flags().Var(&options.format, "format", "text, json, or auto for text on a terminal and json elsewhere")
	cmd.Flags().Var(&options.failAbove, "fail-above", "exit 1 if the hallucination rate is above this, such as 0.05 or 5%")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, path string) error {
	events, err := openEvents(cmd, path)
	if err != nil {
		return err
	}
	defer events.Close()
	models := model.NewLibrary(model.Options{})
	defer models.Close()
	runner, err := openPipeline(cmd.Context(), o.pipeline, stage.Kinds(models), cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	defer runner.Close()

	start := time.Now()
	tally, err := o.checkFile(cmd.Context(), runner, events, cmd.OutOrStdout(), cmd.ErrOrStderr())
	if tally.Checked() > 0 {
		fmt.Fprint(cmd.ErrOrStderr(), tally.Summary(runner.Name, time.Since(start)))
	}
	if err != nil {
		return err
	}
	return o.outcome(tally, events.name)
}

func (o *checkOptions) checkFile(ctx context.Context, runner *pipeline.Runner, events *eventFile, stdout, stderr io.Writer) (*report.Tally, error) {
	var tally report.Tally
	writer := o.format.writer(stdout)
	progressOut := stderr
	if terminalWidth(stdout) > 0 {
		progressOut = io.Discard // The results themselves show progress.
	}
	task := progress.Start(progressOut, "Checking", events.total, "rows")
	defer task.Done()

	err := checkInOrder(ctx, runner, events, func(row checkedRow) error {
		task.Add(1)
		if row.unread != nil {
			tally.Unread++
			printOverProgress(stderr, events.name+": "+row.unread.Error())
			return nil
		}
		tally.Add(&row.rec.Result)
		if reason := report.Failure(&row.rec.Result); reason != "" && progressOut != io.Discard {
			printOverProgress(stderr, fmt.Sprintf("%s: line %d: %s", events.name, row.line, reason))
		}
		if err := writer.Write(row.rec, row.line); err != nil {
			return fmt.Errorf("cannot write the results: %w", err)
		}
		return nil
	})
	return &tally, err
}

// outcome is the reason to exit 1, if there is one.
func (o *checkOptions) outcome(tally *report.Tally, name string) error {
	rows := tally.Checked() + tally.Unread
	rate, measured := tally.Rate()
	switch {
	case rows == 0:
		return fmt.Errorf("%s holds no events", name)
	case tally.Failed() > 0:
		return fmt.Errorf("%d of %s could not be read or checked", tally.Failed(), report.Count(rows, "row"))
	case o.failAbove.text == "":
		return nil
	case !measured:
		return errors.New("no answer was found supported or hallucinated, so there is no rate to hold to --fail-above")
	case rate > o.failAbove.rate:
		return fmt.Errorf("the hallucination rate of %.4g%% is above --fail-above %s", 100*rate, o.failAbove.text)
	default:
		return nil
	}
}

// resultFormat is the value of --format.
type resultFormat string

const (
	formatAuto resultFormat = "auto"
	formatText resultFormat = "text"
	formatJSON resultFormat = "json"
)

func (f *resultFormat) Type() string   { return "format" }
func (f *resultFormat) String() string { return string(*f) }

func (f *resultFormat) Set(text string) error {
	if *f = resultFormat(text); *f != formatAuto && *f != formatText && *f != formatJSON {
		return errors.New("expected text, json or auto")
	}
	return nil
}

func (f *resultFormat) writer(out io.Writer) report.Writer {
	width := terminalWidth(out)
	if *f == formatJSON || *f == formatAuto && width == 0 {
		return report.JSON{Out: out}
	}
	const widest = 110
	return report.Text{
		Out: out, Width: min(cmp.Or(width, widest), widest),
		Colour: width > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
}

// rateLimit is the value of --fail-above. Its text is empty until it is set.
type rateLimit struct {
	text string
	rate float64
}

func (r *rateLimit) Type() string   { return "rate" }
func (r *rateLimit) String() string { return r.text }

func (r *rateLimit) Set(text string) error {
	number, percent := strings.CutSuffix(text, "%")
	if percent {
		number += "e-2" // Exact, where dividing by 100 would round twice.
	}
	rate, err := strconv.ParseFloat(number, 64)
	if inRange := rate >= 0 && rate <= 1; err != nil || !inRange {
		return errors.New("expected a share from 0 to 1 or a percentage, such as 0.05 or 5%")
	}
	r.text, r.rate = text, rate
	return nil
}

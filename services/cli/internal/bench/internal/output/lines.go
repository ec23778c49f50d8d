package output

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"plumbline/services/cli/internal/bench/internal/row"
)

var (
	// errTorn is what a kill leaves of the row that was being written.
	errTorn    = errors.New("the last line is cut off")
	errNotARow = errors.New("not a JSON object")
)

// lines reads a file of output. Its rows can be far larger than an event, so package input will not do.
type lines struct {
	file   *os.File
	reader *bufio.Reader
	read   int
}

func openLines(path string) (*lines, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &lines{file: file, reader: bufio.NewReaderSize(file, 64<<10)}, nil
}

// next returns io.EOF after the last row.
func (l *lines) next() (*row.Row, error) {
	line, err := l.reader.ReadBytes('\n')
	if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return nil, err
	}
	l.read++
	r, parseErr := row.Parse(line)
	switch {
	case parseErr == nil:
		return r, nil
	case err != nil:
		return nil, fmt.Errorf("%s: %w", l.file.Name(), errTorn)
	}
	return nil, fmt.Errorf("%s: line %d: %w", l.file.Name(), l.read, errNotARow)
}

func eachRow(ctx context.Context, path string, each func(*row.Row) error) error {
	source, err := openLines(path)
	if err != nil {
		return err
	}
	defer source.file.Close()
	for ctx.Err() == nil {
		r, err := source.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := each(r); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Package output keeps the folder <output_path>/<dataset>: the work in progress, and HCMBench's three files.
//
// A run appends each finished row to a journal of its own, and renames that to corrected.jsonl at the
// end. It changes no file that an earlier run wrote until then, so a kill at any point loses nothing.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"plumbline/services/cli/internal/bench/internal/row"
	"plumbline/services/cli/internal/bench/internal/wholefile"
)

const (
	correctedFile = "corrected.jsonl"
	votedFile     = "voted.jsonl"
	summaryFile   = "score_summary.jsonl"
	manifestFile  = "run.json"
	journalPrefix = "unfinished-"
	asidePrefix   = "earlier-"
)

// derivedFiles are made from correctedFile.
var derivedFiles = []string{votedFile, summaryFile, manifestFile}

// Folder is one run's hold on a folder. Earlier and Append may be called at the same time, each by one goroutine.
type Folder struct {
	path   string
	stamps []string
	lock   *flock.Flock
	// earlier holds what this run can build on, the oldest first.
	earlier []*lines
	journal *os.File
}

// Earlier is a row as an earlier run left it.
type Earlier struct {
	Note

	Columns *row.Row
	// Steps is how many of this run's processors it has been through.
	Steps int
}

// Open takes the folder for a run. stamps[n] is the stamp of a row that has been through n of its
// processors. Output with any other stamp is moved to a new subfolder, and say is told.
func Open(path string, stamps []string, say func(string)) (*Folder, error) {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, fmt.Errorf("cannot make the output folder: %w", err)
	}
	f := &Folder{path: path, stamps: stamps, lock: flock.New(filepath.Join(path, ".lock"))}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot write to the output folder: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another run is writing to %s", path)
	}
	for _, name := range derivedFiles {
		wholefile.Sweep(filepath.Join(path, name))
	}
	if err := f.takeStock(say); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *Folder) takeStock(say func(string)) error {
	entries, err := os.ReadDir(f.path) // In order of name, which is that of age.
	if err != nil {
		return err
	}
	var foreign, derived []string
	journals, reusable, ownsCorrected := 0, 0, false
	for _, entry := range entries {
		name := entry.Name()
		if slices.Contains(derivedFiles, name) {
			derived = append(derived, name)
		}
		if _, err := fmt.Sscanf(name, journalPrefix+"%d.jsonl", &journals); err != nil && name != correctedFile {
			continue
		}
		switch rows, own, err := f.adopt(name); {
		case err != nil:
			return err
		case own:
			reusable, ownsCorrected = max(reusable, rows), ownsCorrected || name == correctedFile && rows > 0
		default:
			foreign = append(foreign, name)
		}
	}
	if !ownsCorrected {
		foreign = append(foreign, derived...)
	}
	if err := f.setAside(foreign, say); err != nil {
		return err
	}
	if reusable > 0 {
		say(fmt.Sprintf("%s: resuming from %d rows of an earlier run; any that failed are tried again", f.path, reusable))
	}
	f.journal, err = os.Create(filepath.Join(f.path, fmt.Sprintf("%s%06d.jsonl", journalPrefix, journals+1)))
	return err
}

// adopt builds on a file if every row in it is this run's, and in its place.
func (f *Folder) adopt(name string) (rows int, own bool, err error) {
	path := filepath.Join(f.path, name)
	errForeign := errors.New("not this run's")
	err = eachRow(context.Background(), path, func(r *row.Row) error {
		rows++
		if note := NoteOf(r); note.Row != rows || !slices.Contains(f.stamps, note.Stamp) {
			return errForeign
		}
		return nil
	})
	if errors.Is(err, errForeign) || errors.Is(err, errNotARow) {
		return 0, false, nil
	} else if err != nil && !errors.Is(err, errTorn) {
		return 0, false, err
	}
	source, err := openLines(path)
	if err == nil {
		f.earlier = append(f.earlier, source)
	}
	return rows, true, err
}

func (f *Folder) setAside(names []string, say func(string)) error {
	if len(names) == 0 {
		return nil
	}
	aside, err := os.MkdirTemp(f.path, asidePrefix+time.Now().Format("20060102-150405-"))
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(f.path, name), filepath.Join(aside, name)); err != nil {
			return err
		}
	}
	say(fmt.Sprintf("warning: %s held the output of another configuration or input, so this run starts afresh; %s moved to %s",
		f.path, strings.Join(names, ", "), aside))
	return nil
}

// Earlier returns the latest version of the next row, or nil if no earlier run got to it.
func (f *Folder) Earlier() (*Earlier, error) {
	var latest *row.Row
	for _, source := range f.earlier {
		if r, err := source.next(); err == nil {
			latest = r
		} else if !errors.Is(err, io.EOF) && !errors.Is(err, errTorn) {
			return nil, err
		}
	}
	if latest == nil {
		return nil, nil
	}
	note := NoteOf(latest)
	return &Earlier{Note: note, Columns: latest, Steps: slices.Index(f.stamps, note.Stamp)}, nil
}

// Append stamps and writes the next row, which has been through every processor.
func (f *Folder) Append(r *row.Row, note Note) error {
	note.Stamp = f.stamps[len(f.stamps)-1]
	r.Set(noteColumn, note)
	_, err := f.journal.Write(r.Line())
	return err
}

// Abandon drops what was appended.
func (f *Folder) Abandon() error { return os.Remove(f.journal.Name()) }

// Finish makes what was appended the folder's output.
func (f *Folder) Finish(ctx context.Context, manifest Manifest) error {
	if err := f.journal.Sync(); err != nil {
		return err
	}
	// The journals go first: one that outlived the rename would pass for the later work.
	stale := slices.Clone(derivedFiles)
	for _, source := range f.earlier {
		if name := filepath.Base(source.file.Name()); name != correctedFile {
			stale = append(stale, name)
		}
	}
	for _, name := range stale {
		if err := os.Remove(filepath.Join(f.path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := os.Rename(f.journal.Name(), filepath.Join(f.path, correctedFile)); err != nil {
		return err
	}
	return Finished{f.path, manifest}.derive(ctx)
}

// Close lets go of the folder, finished or not.
func (f *Folder) Close() {
	for _, source := range f.earlier {
		source.file.Close()
	}
	f.journal.Close()
	f.lock.Close()
}

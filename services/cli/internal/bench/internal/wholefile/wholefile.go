// Package wholefile writes files that are never seen half done.
package wholefile

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Sweep removes what a killed Write left of a file. No other Write of it may be running.
func Sweep(path string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // Leftovers only take up room.
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), draftPrefix(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
}

func draftPrefix(path string) string { return "." + filepath.Base(path) + "-" }

// Write puts at path what write produces, or leaves it as it was if that fails. It makes the folder.
func Write(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), draftPrefix(path)+"*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriter(file)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

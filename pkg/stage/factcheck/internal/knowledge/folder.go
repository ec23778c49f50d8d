// Package knowledge searches the user's own knowledge base: a folder of text, markdown, HTML and JSON Lines.
package knowledge

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// largestFile is read into memory whole.
const largestFile = 256 << 20

// assets come with saved web pages, and state no facts.
var assets = strings.Fields(".css .js .map .png .jpg .jpeg .gif .svg .webp .ico .woff .woff2 .ttf")

// file is one entry of the folder, with its bytes or the reason why it has none.
type file struct {
	// name is the path within the folder, with forward slashes.
	name string
	data []byte
	err  error
}

// Fingerprint is a hash of the names and contents of the folder's files. It is the same wherever the folder lies.
func Fingerprint(folder string) (string, error) {
	return walk(folder, func(file) error { return nil })
}

// walk visits the files in the order of their names, and returns the fingerprint of what it read.
func walk(folder string, visit func(file) error) (string, error) {
	switch info, err := os.Stat(folder); {
	case err != nil:
		return "", fmt.Errorf("cannot read the folder %s: %w", folder, cause(err))
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file: name the folder that holds it", folder)
	}
	hash := sha256.New()
	// Unlike os.DirFS, this takes names that are not UTF-8. The separator makes it follow a link to the folder itself.
	root := filepath.Clean(folder) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if path == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden, entry.IsDir() && err == nil, slices.Contains(assets, extension(path)):
			return nil
		}
		name, _ := filepath.Rel(root, path) // The one lies within the other.
		f := file{name: filepath.ToSlash(name), err: cause(err)}
		if err == nil {
			f.data, f.err = load(path)
		}
		fmt.Fprintf(hash, "%q %t %d\n", f.name, f.err == nil, len(f.data))
		hash.Write(f.data)
		return visit(f)
	})
	return fmt.Sprintf("%.8x", hash.Sum(nil)), err
}

func extension(name string) string { return strings.ToLower(filepath.Ext(name)) }

func load(path string) ([]byte, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, cause(err)
	case info.IsDir():
		return nil, errors.New("a link to a folder is not followed")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case formats[extension(path)] == nil:
		return nil, errors.New("its name does not end in .txt, .md, .html or .jsonl")
	case info.Size() > largestFile:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; split it", largestFile>>20)
	}
	data, err := os.ReadFile(path)
	return data, cause(err)
}

// cause leaves out the path, which the caller names in its own way.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

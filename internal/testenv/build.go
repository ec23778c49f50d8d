package testenv

import (
	"context"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
)

// Build compiles a program of the module at root into dir, and returns its path. program is a folder, such as ".".
func Build(root, program, dir string) (string, error) {
	// The test cache sees only the files that the test itself looks at, and not those that the compiler reads.
	for _, source := range []string{"main.go", "go.mod", "internal", "pkg", "services", "schemas"} {
		_ = filepath.Walk(filepath.Join(root, source), func(string, fs.FileInfo, error) error { return nil })
	}
	path := filepath.Join(dir, filepath.Base(filepath.Join("plumbline", program)))
	cmd := exec.CommandContext(context.Background(), "go", "build", "-o", path, program) //nolint:gosec // The test names the program.
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build %s: %w\n%s", program, err, output)
	}
	return path, nil
}

package hub

import (
	"crypto/sha1" //nolint:gosec // It is what git, and so the hub, names small files by.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

var errChecksum = errors.New("wrong checksum")

// verify holds a file to the pinned SHA-256, or else to the hub's checksum, or else at least to its size.
func verify(path, pinned string, remote remote) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if remote.size >= 0 && info.Size() != remote.size {
		return fmt.Errorf("%w: %d bytes instead of %d", errChecksum, info.Size(), remote.size)
	}

	hash, want := sha256.New(), remote.etag
	switch {
	case pinned != "":
		want = pinned
	case remote.opaque:
		return nil
	case commitPattern.MatchString(remote.etag):
		hash = sha1.New() //nolint:gosec // See the import.
		_, _ = fmt.Fprintf(hash, "blob %d\x00", info.Size())
	}
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("%w: %s instead of %s", errChecksum, got, want)
	}
	return nil
}

package embedded

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

const (
	socketName = "sql.sock"
	// maxSocketPath is the longest path that both macOS and Linux take for a socket.
	maxSocketPath = 103
)

// Dial connects to the store of whichever process has the data folder open.
func Dial(ctx context.Context, data string) (conn net.Conn, err error) {
	err = withSocketPath(data, func(path string) error {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	return conn, err
}

// listen replaces any socket that a killed process left. The caller holds the folder's lock.
func listen(ctx context.Context, data string) (listener net.Listener, err error) {
	if err := removeSocket(data); err != nil {
		return nil, err
	}
	err = withSocketPath(data, func(path string) error {
		listener, err = new(net.ListenConfig).Listen(ctx, "unix", path)
		return err
	})
	return listener, err
}

func removeSocket(data string) error {
	err := os.Remove(filepath.Join(storeFolder(data), socketName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// withSocketPath calls use with a path to the socket that is short enough. For a deep data folder
// it leads through a link that lasts as long as the call.
func withSocketPath(data string, use func(path string) error) error {
	folder, err := filepath.Abs(storeFolder(data))
	if err != nil {
		return err
	}
	if path := filepath.Join(folder, socketName); len(path) <= maxSocketPath {
		return use(path)
	}
	private, err := os.MkdirTemp("/tmp", "plumbline-") // TMPDIR may itself be too deep.
	if err != nil {
		return err
	}
	defer os.RemoveAll(private) //nolint:errcheck // It holds one link.
	link := filepath.Join(private, "store")
	if err := os.Symlink(folder, link); err != nil {
		return err
	}
	return use(filepath.Join(link, socketName))
}

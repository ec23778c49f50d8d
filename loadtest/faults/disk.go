package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"plumbline/internal/pause"
)

const (
	diskMB           = 256
	ownMountsMarker  = "LOADTEST_OWN_MOUNTS"
	ballastBlockSize = 4096
)

// ownMounts starts this program anew in a namespace of its own, unless it is in one. There it can
// mount a disk without being root, which nobody else sees and which goes when the program does.
func ownMounts() error {
	if os.Getenv(ownMountsMarker) != "" {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	unshare, err := exec.LookPath("unshare")
	if err == nil {
		args := append([]string{"unshare", "--map-root-user", "--mount", self}, os.Args[1:]...)
		err = syscall.Exec(unshare, args, append(os.Environ(), ownMountsMarker+"=1")) //nolint:gosec // It is this program.
	}
	return fmt.Errorf("the runs with a full disk need Linux and its user namespaces; leave them out with -run: %w", err)
}

// disk is the folder of a small file system in memory.
type disk string

func mountDisk(ctx context.Context, dir string) (disk, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	mount := exec.CommandContext(ctx, "mount", "-t", "tmpfs", "-o", fmt.Sprintf("size=%dm", diskMB), "tmpfs", dir) //nolint:gosec // The folder is this run's.
	if output, err := mount.CombinedOutput(); err != nil {
		return "", fmt.Errorf("mount a small disk: %w: %s", err, output)
	}
	return disk(dir), nil
}

func (d disk) unmount(ctx context.Context) {
	_ = exec.CommandContext(ctx, "umount", "--lazy", string(d)).Run() //nolint:gosec // At the latest it goes with the namespace.
}

// whileFull calls during while a file takes all the room, and any that others give up.
func (d disk) whileFull(ctx context.Context, during func() error) error {
	ballast, err := os.Create(filepath.Join(string(d), "ballast"))
	if err != nil {
		return err
	}
	defer os.Remove(ballast.Name())
	defer ballast.Close()
	if err := fill(ballast); err != nil {
		return err
	}
	filling, stop := context.WithCancel(ctx)
	filled := make(chan error, 1)
	go func() {
		var err error
		for err == nil && pause.For(filling, 20*time.Millisecond) == nil {
			err = fill(ballast)
		}
		filled <- err
	}()
	err = during()
	stop()
	return errors.Join(err, <-filled)
}

func fill(ballast *os.File) error {
	block := make([]byte, ballastBlockSize)
	for range diskMB<<20/ballastBlockSize + 1 {
		if _, err := ballast.Write(block); errors.Is(err, syscall.ENOSPC) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errors.New("the small disk took more than its size")
}

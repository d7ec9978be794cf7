package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gatehouse-desk/gatehouse/internal/config"
	"github.com/gatehouse-desk/gatehouse/migrations"
)

// withStoredApp is [withApp] for a command that has no sense without data. On a
// mistyped folder it would otherwise make an empty one, and report success.
func withStoredApp(ctx context.Context, storage config.Storage, proc process, command func(context.Context, *app) error) error {
	if err := requireData(storage.Data); err != nil {
		return err
	}
	return withApp(ctx, storage, proc, command)
}

func requireData(dir string) error {
	_, err := os.Stat(filepath.Join(dir, migrations.Dashboard+".db"))
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("there is no Gatehouse data in %s; name the folder with --data", dir)
	}
	return err
}

// prepareFolder makes the data folder if need be, and proves that it can be written.
func prepareFolder(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = checkOwner(dir)
	}
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(dir, ".probe"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return fmt.Errorf("the data folder %s cannot be written: %w", dir, pathErr.Err)
	}
	return err
}

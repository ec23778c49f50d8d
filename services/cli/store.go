package cli

import (
	"context"
	"errors"
	"io"

	"plumbline/pkg/store"
)

// openStore opens the store for a command that reads or adds to it: the server that the configuration
// names, else that of a running up, else the data folder. The caller must call release.
func openStore(ctx context.Context, cfg config, stderr io.Writer) (st *store.Store, release func() error, err error) {
	options, leave := store.Options{DSN: cfg.ClickHouse}, func() error { return nil }
	if options.DSN == "" {
		if options.Dial, leave, err = reachEmbeddedStore(ctx, cfg.Data, stderr); err != nil {
			return nil, nil, err
		}
	}
	if st, err = store.Open(ctx, options); err != nil {
		return nil, nil, errors.Join(err, leave())
	}
	return st, func() error { return errors.Join(st.Close(), leave()) }, nil
}

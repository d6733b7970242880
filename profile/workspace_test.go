package profile_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/perfkit/perfkit/profile"
)

func TestASlowPrepareHoldsUpNoSizeThatIsReady(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	workspace := profile.NewWorkspace(&profile.Spec{Dir: dir,
		Prepare: []string{"sh", "-c", "test {size} = 1 || { touch started; sleep 600; }"}})
	defer func() { _ = workspace.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	first, err := workspace.Call(ctx, 1)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = workspace.Call(ctx, 2) }()
	for err = os.ErrNotExist; err != nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		_, err = os.Stat(filepath.Join(dir, "started"))
	}
	if again, err := workspace.Call(ctx, 1); err != nil || ctx.Err() != nil || again.Dir != first.Dir {
		t.Errorf("got %q and %v, with the wait at %v; want %q at once", again.Dir, err, ctx.Err(), first.Dir)
	}
}

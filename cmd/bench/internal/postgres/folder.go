package postgres

import (
	"errors"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// rootsCache stands in for root's own, as in scripts/ensure-peer.sh. PostgreSQL refuses to run as
// root, no other user can enter root's home, and an installation cannot be moved.
const rootsCache = "/var/cache"

// folder holds a server's data, socket and log. Only its owner can enter it.
type folder struct {
	dir, installation string
	// owner is nil for the current user.
	owner *syscall.Credential
}

func newFolder() (f *folder, err error) {
	cache, root := rootsCache, os.Geteuid() == 0
	if !root {
		if cache, err = os.UserCacheDir(); err != nil {
			return nil, err
		}
	}
	f = &folder{installation: filepath.Join(cache, "millrace", "postgresql")}
	if _, err := os.Stat(f.program("postgres")); err != nil {
		return nil, ErrNotInstalled
	}
	// Not the temporary folder, which may be in memory and make fsync free.
	if f.dir, err = os.MkdirTemp(cache, "millrace-postgres-"); err != nil || !root {
		return f, err
	}
	if err := f.giveTo("nobody"); err != nil {
		return nil, errors.Join(err, f.remove())
	}
	return f, nil
}

func (f *folder) giveTo(name string) error {
	account, err := user.Lookup(name)
	if err != nil {
		return err
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return err
	}
	f.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(f.dir, uid, gid)
}

func (f *folder) program(name string) string { return filepath.Join(f.installation, "bin", name) }

// adopt makes a command run as the owner, with none of the user's settings for PostgreSQL.
func (f *folder) adopt(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = f.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=GMT", "PGDATA=" + filepath.Join(f.dir, "data")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: f.owner}
	return cmd
}

func (f *folder) remove() error { return os.RemoveAll(f.dir) }

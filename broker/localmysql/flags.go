package localmysql

import (
	"os"
	"path/filepath"
	"slices"
)

var commonFlags = []string{
	"--skip-networking",
	"--bind-address=127.0.0.1", // in case Config.Args turns networking back on

	"--innodb-flush-log-at-trx-commit=1",
	"--sync-binlog=1",
	"--log-bin=binlog",
	"--binlog-format=ROW",
	"--server-id=1",

	// A queue writes far more log than it keeps data. Only closed files expire, so keep them small.
	"--binlog-expire-logs-seconds=3600",
	"--max-binlog-size=128M",

	// The flavors' defaults differ on these.
	"--character-set-server=utf8mb4",
	"--max-allowed-packet=64M",
}

var flavorFlags = map[flavor][]string{
	mySQL: {
		"--loose-mysqlx=OFF", // The X plugin has a port and a socket of its own.
		// Each commit then writes its own redo log, which is as durable, and cheaper on few cores.
		"--loose-innodb-log-writer-threads=OFF",
	},
}

func (f *folder) serverCommand(prog program, extra []string) []string {
	return slices.Concat(
		[]string{
			prog.path,
			"--no-defaults", // must come first
			"--datadir=" + f.path(dataName),
			"--socket=" + f.socket(),
			"--pid-file=" + filepath.Join(f.runDir(), "mysql.pid"),
			"--tmpdir=" + f.runDir(), // A starting server deletes other servers' files from a shared one.
		},
		userFlags(), commonFlags, flavorFlags[prog.flavor], extra,
	)
}

// userFlags lets the server run as root, which it refuses unless told.
func userFlags() []string {
	if os.Geteuid() == 0 {
		return []string{"--user=root"}
	}
	return nil
}

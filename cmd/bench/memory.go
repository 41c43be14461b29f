package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
)

// peakMemory makes a measurement, and returns the peak of its worker process in MiB.
func peakMemory(of measurement) measurement {
	return func(ctx context.Context, t *trial) (float64, error) {
		t.workload.processes = 1
		_, err := of(ctx, t)
		return float64(t.peakBytes) / (1 << 20), err
	}
}

// peakResidentBytes is this process's own. On Linux, getrusage would include what its parent had at the fork.
func peakResidentBytes() (int64, error) {
	if runtime.GOOS == "darwin" {
		var usage syscall.Rusage
		err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage.Maxrss, err
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(peak, &kibibytes)
	return kibibytes << 10, err
}

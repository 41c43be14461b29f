package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

var errBroken = errors.New("the API is broken: undo that, or if it is meant, run `make compat-record FORCE=1`")

// baseline is a file that records one API.
type baseline struct {
	path string
	// current is what the file would hold if it were recorded now.
	current []byte
	breaks  func(recorded, current []byte) ([]string, error)
}

// compare prints each break, and names the baselines that are out of date.
func compare(out io.Writer, baselines []baseline) (stale []string, err error) {
	for _, b := range baselines {
		name := filepath.Base(b.path)
		recorded, readErr := os.ReadFile(b.path)
		if readErr != nil {
			return nil, readErr
		}
		if bytes.Equal(recorded, b.current) {
			continue
		}
		stale = append(stale, name)
		breaks, compareErr := b.breaks(recorded, b.current)
		if compareErr != nil {
			return nil, fmt.Errorf("%s: %w", name, compareErr)
		}
		for _, text := range breaks {
			fmt.Fprintf(out, "%s: %s\n", name, text)
			err = errBroken
		}
	}
	return stale, err
}

func check(out io.Writer, baselines []baseline) error {
	stale, err := compare(out, baselines)
	if err != nil {
		return err
	}
	for _, name := range stale {
		fmt.Fprintf(out, "%s: nothing is broken, but what is new is unguarded until `make compat-record`\n", name)
	}
	return nil
}

// record writes no baseline if any is broken or missing, unless it is forced.
func record(out io.Writer, baselines []baseline, force bool) error {
	if _, err := compare(out, baselines); err != nil && !force {
		return err
	}
	for _, b := range baselines {
		if err := os.WriteFile(b.path, b.current, 0o644); err != nil {
			return err
		}
	}
	return nil
}

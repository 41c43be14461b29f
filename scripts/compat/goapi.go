package main

import (
	"context"
	"go/importer"
	"go/token"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
)

// listGoAPI describes the public packages of the module in root, one fact a line, as Go's own api
// folder does. apidiff's baselines are the compiler's export data, which no reviewer can read.
func listGoAPI(ctx context.Context, root string) ([]byte, error) {
	const format = "{{.ImportPath}}\t{{.Export}}\t{{.Name}}\t{{.Module.Path}}"
	listing, err := runGo(ctx, root, "list", "-export", "-f", "{{if .GoFiles}}"+format+"\n{{end}}", "./...")
	if err != nil {
		return nil, err
	}
	exports, module := map[string]string{}, ""
	for line := range strings.Lines(string(listing)) {
		if f := strings.Split(strings.TrimSpace(line), "\t"); f[2] != "main" && isPublic(f[0], f[3]) {
			exports[f[0]], module = f[1], f[3]
		}
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	s := newSurface(module)
	for path := range exports {
		pkg, err := packages.Import(path)
		if err != nil {
			return nil, err
		}
		s.addPackage(pkg)
	}
	return []byte(strings.Join(slices.Sorted(maps.Keys(s.facts)), "\n") + "\n"), nil
}

// isPublic leaves out scripts, whose packages serve only this repository's tests and benchmarks.
func isPublic(path, module string) bool {
	return !strings.Contains(path+"/", "/internal/") && !strings.HasPrefix(path, module+"/scripts/")
}

// goBreaks returns the facts that hold no longer. They are so worded that every break removes one.
func goBreaks(recorded, current []byte) ([]string, error) {
	holds := map[string]bool{}
	for line := range strings.Lines(string(current)) {
		holds[strings.TrimSpace(line)] = true
	}
	var breaks []string
	for line := range strings.Lines(string(recorded)) {
		if fact := strings.TrimSpace(line); !holds[fact] {
			breaks = append(breaks, "removed or changed: "+fact)
		}
	}
	return breaks, nil
}

// Compat holds the exported Go API and the OpenAPI description to their baselines in docs/api.
// It is a module of its own, so that oasdiff stays out of users' builds. See docs/development.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	root := flag.String("root", "../..", "the repository")
	recording := flag.Bool("record", false, "replace the baselines, unless that would record a break")
	force := flag.Bool("force", false, "with -record, record breaks too")
	flag.Parse()

	baselines, err := survey(context.Background(), *root)
	switch {
	case err != nil:
	case *recording:
		err = record(os.Stdout, baselines, *force)
	default:
		err = check(os.Stdout, baselines)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}

func survey(ctx context.Context, root string) ([]baseline, error) {
	goAPI, err := listGoAPI(ctx, root)
	if err != nil {
		return nil, err
	}
	openAPI, err := fetchOpenAPI(ctx, root)
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, "docs", "api")
	return []baseline{
		{path: filepath.Join(dir, "go.txt"), current: goAPI, breaks: goBreaks},
		{path: filepath.Join(dir, "openapi.json"), current: openAPI, breaks: openAPIBreaks},
	}, nil
}

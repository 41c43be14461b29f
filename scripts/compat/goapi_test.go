package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const library = `package lib

import "example/internal/hidden"

const Limit = 8

var Default Config

type Closer interface{ Close() error }

type Config struct {
	base
	Name string
	Size int
}

type base struct{ Depth int }

func (Config) Valid() bool { return true }

type Conn struct{ id int }

func (*Conn) Send(body []byte) error { return nil }

type Row = hidden.Row

func Map[T any](item T, options ...string) T { return item }
`

// listLibrary lists the library after an edit, which may fall in its internal package too.
func listLibrary(t *testing.T, from, to string) []byte {
	root := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":                    "module example\ngo 1.26\n",
		"lib/lib.go":                library,
		"internal/hidden/hidden.go": "package hidden\ntype Row struct{ Key string }\nfunc Unreached() {}\n",
	} {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(text, from, to, 1)), 0o644))
	}
	listing, err := listGoAPI(t.Context(), root)
	require.NoError(t, err)
	return listing
}

func TestGoBreaks(t *testing.T) {
	recorded := listLibrary(t, "", "")
	for name, c := range map[string]struct{ from, to, broken string }{
		"an interface gains a method":    {"Close() error", "Close() error; Flush()", "type Closer"},
		"an interface is sealed":         {"Close() error", "Close() error; sealed()", "type Closer"},
		"a field is removed":             {"Size int", "", "Config.Size"},
		"a field is retyped":             {"Size int", "Size int64", "Config.Size"},
		"a promoted field is removed":    {"Depth int", "", "Config.Depth"},
		"an internal type loses a field": {"Key string", "", "Row.Key"},
		"a struct stops comparing":       {"Size int", "Size int; Tags []string", "Config is comparable"},
		"a receiver becomes a pointer":   {"(Config) Valid", "(*Config) Valid", "(Config) Valid"},
		"a method gains a parameter":     {"body []byte", "body []byte, n int", "Send"},
		"a function is unexported":       {"func Map", "func mapped", "func Map"},
		"a variadic becomes a slice":     {"...string", "[]string", "func Map"},
		"a constraint narrows":           {"T any", "T comparable", "func Map"},
		"a constant changes":             {"Limit = 8", "Limit = 4", "const Limit"},
		"a variable is retyped":          {"Default Config", "Default *Config", "var Default"},
		"a package goes":                 {"package lib", "package main", "package lib"},

		"a field is added":           {"Size int", "Size, Count int", ""},
		"a method is added":          {"type Row =", "func (Config) Check() {}\ntype Row =", ""},
		"a receiver becomes a value": {"(*Conn)", "(Conn)", ""},
		"parameters are renamed":     {"[T any](item T, options ...string) T", "[U interface{}](item U, o ...string) U", ""},
		"a private field changes":    {"id int", "ids []int", ""},
		"an internal name goes":      {"func Unreached() {}", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			breaks, err := goBreaks(recorded, listLibrary(t, c.from, c.to))
			require.NoError(t, err)
			assertBreaks(t, breaks, c.broken)
		})
	}
}

// assertBreaks wants none if broken is empty.
func assertBreaks(t *testing.T, breaks []string, broken string) {
	t.Helper()
	if broken == "" {
		assert.Empty(t, breaks)
	} else {
		assert.Contains(t, strings.Join(breaks, "\n"), broken)
	}
}

package console

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the files below
	"encoding/hex"
	"net/http"
	"sync"
	"time"
)

var (
	//go:embed assets/console.css
	stylesheet []byte
	//go:embed assets/console.js
	script []byte
	//go:embed assets/icon.svg
	icon []byte
)

type asset struct {
	contentType, version string
	content              []byte
}

var assets = sync.OnceValue(func() map[string]asset {
	of := func(contentType string, content []byte) asset {
		sum := sha256.Sum256(content)
		return asset{contentType, hex.EncodeToString(sum[:6]), content}
	}
	return map[string]asset{
		"/assets/console.css": of("text/css; charset=utf-8", stylesheet),
		"/assets/console.js":  of("text/javascript; charset=utf-8", script),
		"/assets/icon.svg":    of("image/svg+xml", icon),
	}
})

func (a asset) serve(w http.ResponseWriter, r *http.Request) {
	// During an upgrade, an older node must not answer for ever in a newer one's name.
	if r.URL.Query().Get("v") == a.version {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", a.contentType)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}

// Asset links to an embedded file.
func (v *visit) Asset(name string) string {
	path := "/assets/" + name
	return v.Bare(path) + "?v=" + assets()[path].version
}

package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

const staticPath = "/static/"

//go:embed static
var staticFiles embed.FS

// assetVersions holds the hash of each file by its path, which lets browsers keep it for good.
var assetVersions = sync.OnceValue(func() map[string]string {
	versions := map[string]string{}
	_ = fs.WalkDir(staticFiles, ".", func(name string, _ fs.DirEntry, _ error) error { // An embedded folder can always be read.
		if data, err := staticFiles.ReadFile(name); err == nil {
			versions["/"+name] = strconv.FormatUint(xxhash.Sum64(data), 36)
		}
		return nil
	})
	return versions
})

func assetURL(name string) string {
	return staticPath + name + "?v=" + assetVersions()[staticPath+name]
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	version, ok := assetVersions()[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Get("v") == version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, staticFiles, strings.TrimPrefix(r.URL.Path, "/"))
}

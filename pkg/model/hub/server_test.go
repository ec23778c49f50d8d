package hub

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

const (
	commit = "0123456789abcdef0123456789abcdef01234567"
	token  = "hf_secret"
)

var (
	weights     = bytes.Repeat([]byte("0123456789"), 1000)
	weightsHash = fmt.Sprintf("%x", sha256.Sum256(weights))
	pinned      = File{Model: "acme/tiny", Revision: commit, Name: "onnx/model.bin"}
	onMain      = File{Model: "acme/tiny", Name: "onnx/model.bin"}
)

// server is a hub with one file. Scripted handlers take the first requests of their method, in order.
type server struct {
	*httptest.Server
	cache string

	mu     sync.Mutex
	script map[string][]http.HandlerFunc
	log    []string
}

func newServer(t *testing.T) *server {
	t.Setenv("HF_HUB_OFFLINE", "")
	s := &server{cache: t.TempDir(), script: map[string][]http.HandlerFunc{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.next(r)(w, r) }))
	t.Cleanup(s.Close)
	return s
}

func (s *server) next(r *http.Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, strings.TrimSpace(r.Method+" "+r.Header.Get("Range")))
	if script := s.script[r.Method]; len(script) > 0 {
		s.script[r.Method] = script[1:]
		return script[0]
	}
	return serve
}

func (s *server) on(method string, handlers ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script[method] = handlers
}

// wantRequests checks the requests since it was last called.
func (s *server) wantRequests(t *testing.T, want string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.log, ", "); got != want {
		t.Errorf("requests: got %q, want %q", got, want)
	}
	s.log = nil
}

func (s *server) client() *Client {
	c := New(Options{Endpoint: s.URL + "/", Cache: s.cache, Token: token, Progress: io.Discard})
	c.firstPause = time.Millisecond
	return c
}

func serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/"+pinned.Name) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("X-Repo-Commit", commit)
	w.Header().Set("ETag", `"`+weightsHash+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func body(content []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(content) }
}

// cut sends the bytes from..to of what it promised to be the whole rest, and hangs up.
func cut(from, to int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)-from))
		if from > 0 {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, len(weights)-1, len(weights)))
			w.WriteHeader(http.StatusPartialContent)
		}
		_, _ = w.Write(weights[from:to])
		_ = http.NewResponseController(w).Flush()
	}
}

func stall(to int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		cut(0, to)(w, r)
		<-r.Context().Done()
	}
}

func wantWeights(t *testing.T, c *Client, file File) string {
	t.Helper()
	path, err := c.Fetch(t.Context(), file)
	if got, _ := os.ReadFile(path); err != nil || !bytes.Equal(got, weights) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
	return path
}

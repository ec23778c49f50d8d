package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"plumbline/internal/testenv"
)

type script = []http.HandlerFunc

func TestADownloadSurvives(t *testing.T) {
	junk := body(bytes.Repeat([]byte("x"), len(weights)))
	for name, c := range map[string]struct {
		gets script
		want string
	}{
		"a dropped connection": {script{cut(0, 4000)}, "GET, GET bytes=4000-"},
		"a busy hub":           {script{status(503), status(429)}, "GET, GET, GET"},
		"ignored ranges":       {script{cut(0, 4000), body(weights)}, "GET, GET bytes=4000-"},
		"a refused range":      {script{cut(0, 4000), status(416)}, "GET, GET bytes=4000-, GET"},
		"the wrong range":      {script{cut(0, 4000), cut(10, 20)}, "GET, GET bytes=4000-, GET"},
		"one corrupt copy":     {script{junk}, "GET, GET"},
		"many drops that each advance": {script{cut(0, 1), cut(1, 2), cut(2, 3), cut(3, 4), cut(4, 5), cut(5, 6)},
			"GET, GET bytes=1-, GET bytes=2-, GET bytes=3-, GET bytes=4-, GET bytes=5-, GET bytes=6-"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.on(http.MethodGet, c.gets...)
			wantWeights(t, s.client(), pinned)
			s.wantRequests(t, "HEAD, "+c.want)
		})
	}
}

func TestAStalledBodyIsRetried(t *testing.T) {
	s := newServer(t)
	s.on(http.MethodGet, stall(4000))
	c := s.client()
	c.stallLimit = 200 * time.Millisecond
	wantWeights(t, c, pinned)
}

func TestASlowFirstByteIsAwaitedAndAnnounced(t *testing.T) {
	s := newServer(t)
	var out testenv.Buffer
	announced := make(chan struct{})
	s.on(http.MethodGet, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-announced:
			serve(w, r)
		case <-r.Context().Done():
		}
	})
	c := s.client()
	c.options.Progress, c.stallLimit = &out, time.Second
	var fetching sync.WaitGroup
	fetching.Go(func() { wantWeights(t, c, pinned) })
	testenv.Eventually(t, "word of the wait", func() bool { return strings.Contains(out.String(), "Waiting for the hub") })
	close(announced)
	fetching.Wait()
}

func TestAFailedDownloadIsNotCached(t *testing.T) {
	for name, c := range map[string]struct {
		get  http.HandlerFunc
		want error
	}{
		"corrupt":         {body(bytes.Repeat([]byte("x"), len(weights))), errChecksum},
		"down":            {status(502), ErrUnreachable},
		"never advancing": {cut(0, 4000), ErrUnreachable},
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			s.on(http.MethodGet, slices.Repeat(script{c.get}, 20)...)
			if _, err := s.client().Fetch(t.Context(), pinned); !errors.Is(err, c.want) {
				t.Errorf("got %v", err)
			}
			s.on(http.MethodGet)
			wantWeights(t, s.client(), pinned)
		})
	}
}

func TestTheNextRunResumes(t *testing.T) {
	s := newServer(t)
	s.on(http.MethodGet, stall(4000))
	c := s.client()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := c.Fetch(ctx, pinned)
		ended <- err
	}()
	testenv.Eventually(t, "the first bytes", func() bool {
		info, err := os.Stat(c.repo(pinned.Model).blob(weightsHash) + ".incomplete")
		return err == nil && info.Size() == 4000
	})
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	wantWeights(t, s.client(), pinned)
	s.wantRequests(t, "HEAD, GET, HEAD, GET bytes=4000-")
}

func TestConcurrentClientsDownloadOnce(t *testing.T) {
	s := newServer(t)
	s.on(http.MethodGet, serve, func(http.ResponseWriter, *http.Request) { t.Error("a second download") })
	var clients sync.WaitGroup
	for range 6 {
		clients.Go(func() { wantWeights(t, s.client(), onMain) })
	}
	clients.Wait()
}

func TestAPinOutranksTheHub(t *testing.T) {
	s := newServer(t)
	file := pinned
	file.SHA256 = strings.Repeat("0", 64)
	if _, err := s.client().Fetch(t.Context(), file); !errors.Is(err, errChecksum) {
		t.Errorf("got %v", err)
	}
	s.wantRequests(t, "HEAD")

	opaque := func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("ETag", `W/"../v1"`) }
	s.on(http.MethodHead, opaque, opaque)
	if _, err := s.client().Fetch(t.Context(), file); !errors.Is(err, errChecksum) {
		t.Errorf("got %v", err)
	}
	file.SHA256 = strings.ToUpper(weightsHash)
	wantWeights(t, s.client(), file)
}

func TestTheTokenGoesToTheHubAlone(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "" {
			t.Errorf("storage got %s with %v", r.Method, r.Header)
		}
		_, _ = w.Write(weights)
	}))
	defer storage.Close()
	renamed := func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/new"+r.URL.Path, http.StatusTemporaryRedirect)
	}
	toStorage := func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			t.Error("the hub got no token")
		}
		w.Header().Set("X-Repo-Commit", commit)
		w.Header().Set("X-Linked-Etag", `"`+weightsHash+`"`)
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(weights)))
		http.Redirect(w, r, storage.URL+"/?signature=secret", http.StatusFound)
	}
	s := newServer(t)
	s.on(http.MethodHead, renamed, toStorage)
	s.on(http.MethodGet, renamed, toStorage)
	wantWeights(t, s.client(), onMain)

	storage.Close()
	s.cache = t.TempDir()
	s.on(http.MethodGet, slices.Repeat(script{toStorage}, maxFailures)...)
	if _, err := s.client().Fetch(t.Context(), onMain); !errors.Is(err, ErrUnreachable) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

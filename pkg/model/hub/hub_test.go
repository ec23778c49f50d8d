package hub

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"plumbline/internal/testenv"
)

func TestTheCacheHasPythonsLayout(t *testing.T) {
	s := newServer(t)
	path := wantWeights(t, s.client(), onMain)
	dir := filepath.Join(s.cache, "models--acme--tiny")
	if want := filepath.Join(dir, "snapshots", commit, pinned.Name); path != want {
		t.Errorf("got %s, want %s", path, want)
	}
	if target, err := os.Readlink(path); target != "../../../blobs/"+weightsHash {
		t.Errorf("it links to %q, %v", target, err)
	}
	if ref, err := os.ReadFile(filepath.Join(dir, "refs", "main")); string(ref) != commit {
		t.Errorf("main is at %q, %v", ref, err)
	}
}

func TestAWarmCommitMakesNoRequest(t *testing.T) {
	s := newServer(t)
	optional := File{Model: pinned.Model, Revision: commit, Name: "extra.json", Optional: true}
	for _, want := range []string{"HEAD, GET, HEAD", ""} {
		wantWeights(t, s.client(), pinned)
		if _, err := s.client().Fetch(t.Context(), optional); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
		s.wantRequests(t, want)
	}
}

func TestAMirrorWithoutTheModelLeavesNoMark(t *testing.T) {
	s := newServer(t)
	s.on(http.MethodHead, status(404))
	file := pinned
	file.Optional = true
	if _, err := s.client().Fetch(t.Context(), file); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	wantWeights(t, s.client(), file)
}

func TestABranchIsAskedOnceAndOutlivesTheHub(t *testing.T) {
	s := newServer(t)
	wantWeights(t, s.client(), onMain)
	c := s.client()
	wantWeights(t, c, onMain)
	wantWeights(t, c, onMain)
	s.wantRequests(t, "HEAD, GET, HEAD")

	s.Close()
	wantWeights(t, s.client(), onMain)
	_, err := s.client().Fetch(t.Context(), File{Model: "acme/other", Name: "config.json"})
	if !errors.Is(err, ErrUnreachable) || strings.Contains(err.Error(), "attempts") {
		t.Errorf("want ErrUnreachable at the first attempt, got %v", err)
	}
}

func TestOffline(t *testing.T) {
	s := newServer(t)
	online := s.client()
	t.Setenv("HF_HUB_OFFLINE", "true")
	if _, err := s.client().Fetch(t.Context(), onMain); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	wantWeights(t, online, onMain)
	wantWeights(t, s.client(), onMain)
	s.wantRequests(t, "HEAD, GET")
}

func TestRefusalsAreToldApart(t *testing.T) {
	for code, want := range map[int]error{404: ErrNotFound, 401: ErrDenied, 403: ErrDenied, 500: ErrUnreachable, 200: ErrUnreachable} {
		s := newServer(t)
		s.on(http.MethodHead, slices.Repeat(script{status(code)}, maxFailures)...)
		_, err := s.client().Fetch(t.Context(), onMain)
		for _, kind := range []error{ErrNotFound, ErrDenied, ErrUnreachable} {
			if errors.Is(err, kind) != errors.Is(want, kind) || !strings.Contains(err.Error(), "acme/tiny") {
				t.Errorf("%d: got %v, want %v", code, err, want)
			}
		}
	}
}

func TestCachedOnlyAsksButDownloadsNothing(t *testing.T) {
	s := newServer(t)
	c := s.client()
	c.options.CachedOnly = true
	if _, err := c.Fetch(t.Context(), pinned); !errors.Is(err, ErrNotCached) {
		t.Errorf("got %v", err)
	}
	s.wantRequests(t, "HEAD")
	if entries, _ := os.ReadDir(s.cache); len(entries) > 0 {
		t.Errorf("the cache holds %v", entries)
	}
}

func TestAFolderNeedsNoHub(t *testing.T) {
	s, folder := newServer(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "model.bin"), weights, 0o644); err != nil {
		t.Fatal(err)
	}
	wantWeights(t, s.client(), File{Model: folder, Name: "model.bin"})
	if _, err := s.client().Fetch(t.Context(), File{Model: folder, Name: "config.json"}); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	s.wantRequests(t, "")
}

func TestBadNamesAreRefusedBeforeAnyRequest(t *testing.T) {
	s := newServer(t)
	for _, file := range []File{
		{Model: "./no/such/folder", Name: "a"},
		{Model: "", Name: "a"},
		{Model: "acme/tiny?x", Name: "a"},
		{Model: "acme/tiny", Name: "../a"},
		{Model: "acme/tiny", Name: "a", Revision: "../b"},
		{Model: "acme/tiny", Name: "a", SHA256: "abc"},
	} {
		if _, err := s.client().Fetch(t.Context(), file); err == nil || errors.Is(err, ErrUnreachable) {
			t.Errorf("%#v: got %v", file, err)
		}
	}
	s.wantRequests(t, "")
}

func TestOptionsFollowTheEnvironment(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_TOKEN", "HF_TOKEN_PATH"} {
		t.Setenv(variable, "")
	}
	t.Setenv("HOME", home)
	if err := os.WriteFile(filepath.Join(home, "token"), []byte("saved\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	// Each setting outranks those before it.
	for _, step := range []struct{ variable, value, cache, token string }{
		{"HF_HOME", "", home + "/.cache/huggingface/hub", ""},
		{"XDG_CACHE_HOME", home + "/xdg", home + "/xdg/huggingface/hub", ""},
		{"HF_HOME", "~/", home + "/hub", "saved"},
		{"HF_HUB_CACHE", "~/models", home + "/models", "saved"},
		{"HF_TOKEN", " typed\n", home + "/models", "typed"},
	} {
		t.Setenv(step.variable, step.value)
		if got := (Options{}).withDefaults(); got.Cache != step.cache || got.Token != step.token {
			t.Errorf("with %s: got %q and %q", step.variable, got.Cache, got.Token)
		}
	}
}

func TestTheRealHub(t *testing.T) {
	c := New(Options{Cache: t.TempDir()})
	file := File{Model: "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", Name: "config.json"}
	path, err := c.Fetch(t.Context(), file)
	if errors.Is(err, ErrUnreachable) {
		testenv.Unavailable(t, "%v", err)
	}
	if config, _ := os.ReadFile(path); err != nil || !strings.Contains(string(config), "entailment") {
		t.Fatalf("got %q, %v", config, err)
	}
	file.Name = "no-such-file.json"
	if _, err := c.Fetch(t.Context(), file); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

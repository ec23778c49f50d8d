package outside

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	firstRest = time.Millisecond
	os.Exit(m.Run())
}

// serve starts a server, and returns settings that reach it with no waiting, and its count of requests.
func serve(t *testing.T, handle http.HandlerFunc) (Service, *atomic.Int32) {
	var requests, busy atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1); busy.Add(1) > 1 && r.URL.Query().Get("q") != "hang" {
			t.Error("two requests came at once")
		}
		defer busy.Add(-1)
		handle(w, r)
	}))
	t.Cleanup(server.Close)
	// The path keeps a later test that gets the same port from this one's gate.
	return Service{BaseURL: server.URL + "/" + t.Name(), RequestsPerMinute: 1e6}, &requests
}

type opener interface {
	Identity() (string, error)
	Open() (Source, error)
}

func open(t *testing.T, settings opener) Source {
	t.Helper()
	_, invalid := settings.Identity()
	source, err := settings.Open()
	if err = errors.Join(invalid, err); err != nil {
		t.Fatal(err)
	}
	return source
}

var ferry = Query{Claim: "The Orsa ferry carries 12 cars.", Topics: []string{"The Orsa ferry"}}

func wants(t *testing.T, r *http.Request, parameters ...string) {
	t.Helper()
	for _, parameter := range parameters {
		if key, value, _ := strings.Cut(parameter, "="); r.URL.Query().Get(key) != value {
			t.Errorf("no %s in %s", parameter, r.URL)
		}
	}
}

func TestWikipediaIsAskedAsItsDocsSay(t *testing.T) {
	var lagged atomic.Bool
	service, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if wants(t, r, "action=query", "format=json", "formatversion=2", "maxlag=5"); r.UserAgent() != "Plumbline/1 (ops@example.org)" {
			t.Errorf("the agent is %s", r.UserAgent())
		}
		switch q := r.URL.Query(); {
		case !lagged.Swap(true):
			fmt.Fprint(w, `{"error": {"code": "maxlag", "info": "Waiting for a database server: 7 seconds lagged."}}`)
		case q.Get("srsearch") == "orsa ferry":
			fmt.Fprint(w, `{"query": {"search": [{"title": "Orsa"}, {"title": "Orsa ferry"}]}}`)
		case q.Get("srsearch") == "lake":
			fmt.Fprint(w, `{"query": {"search": [{"title": "Deleted"}]}}`)
		case q.Get("titles") == "Deleted":
			fmt.Fprint(w, `{"query": {"pages": [{"title": "Deleted", "missing": true}]}}`)
		case q.Get("titles") == "Orsa":
			fmt.Fprint(w, `{"query": {"pages": [{"extract": "Orsa may refer to:", "pageprops": {"disambiguation": ""}}]}}`)
		default:
			wants(t, r, "titles=Orsa ferry", "prop=extracts|info|pageprops", "explaintext=1", "inprop=url", "ppprop=disambiguation")
			fmt.Fprint(w, `{"query": {"pages": [{"fullurl": "https://example.org/Orsa", "extract": "The Orsa ferry is red.\n\n\n== Load ==\nIt carries 12 cars."}]}}`)
		}
	})
	source := open(t, &Wikipedia{Contact: "ops@example.org", Service: service})
	var askers sync.WaitGroup
	for range 3 {
		askers.Go(func() {
			documents, err := source.Find(t.Context(), Query{Topics: []string{"The Orsa ferry", "Lake"}})
			if err != nil || len(documents) != 1 || documents[0].URL != "https://example.org/Orsa" {
				t.Errorf("got %+v, %v", documents, err)
			} else if s := documents[0].Sentences[1]; s.Alone() != "The Orsa ferry carries 12 cars." || s.Under != "Orsa ferry, Load" {
				t.Errorf("got %+v", s)
			}
		})
	}
	if askers.Wait(); requests.Load() != 6 {
		t.Errorf("got %d requests for one lag, two searches and three pages", requests.Load())
	}
}

func TestGoogleGivesReviewsAndKeepsItsKey(t *testing.T) {
	const key = "made-up-key"
	t.Setenv("FACT_KEY", key+"\n")
	service, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Goog-Api-Key") != key || strings.Contains(r.URL.String(), key) || !strings.HasSuffix(r.URL.Path, "/v1alpha1/claims:search") {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		switch wants(t, r, "reviewPublisherSiteFilter=snopes.com", "languageCode=en"); r.URL.Query().Get("query") {
		case "orsa ferry carries 12 cars":
			fmt.Fprint(w, `{"claims": [{"text": "The ferry sank.", "claimReview": [
				{"publisher": {"name": "Snopes", "site": "snopes.com"}, "url": "https://example.org/r", "title": "Did it?", "textualRating": "False"}, {"url": "unrated"}]}]}`)
		case "refused":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error": {"code": 400, "message": "API key %s not valid.", "status": "INVALID_ARGUMENT"}}`, key)
		case "moved":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		default:
			fmt.Fprint(w, `{}`)
		}
	})
	source := open(t, &Google{APIKeyEnv: "FACT_KEY", Publisher: "https://www.Snopes.com/", Service: service})
	for claim, want := range map[string]string{
		ferry.Claim: "[{Snopes: Did it? https://example.org/r [{The ferry sank.   false false}] False}] <nil>",
		"unknown":   "[] <nil>",
		"refused":   "[] it answered 400 Bad Request: API key [key] not valid.",
		"moved":     "[] it answered 302 Found, and redirects are not followed: check base_url",
	} {
		if reviews, err := source.Find(t.Context(), Query{Claim: claim}); fmt.Sprint(reviews, " ", err) != want {
			t.Errorf("%s: got %v %v", claim, reviews, err)
		}
	}
}

func TestSearXNGGivesSnippets(t *testing.T) {
	service, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		wants(t, r, "q=orsa ferry carries 12 cars", "format=json")
		fmt.Fprint(w, `{"unresponsive_engines": [["bing", "timeout"]], "results": [{"title": "No snippet"},
			{"title": "Debunked", "content": "Claim: The ferry flies. Rating: false."}, {"title": "Orsa", "url": "https://example.org", "content": "Is it big? The ferry takes 12 cars."}]}`)
	})
	documents, err := open(t, &SearXNG{Service: service}).Find(t.Context(), ferry)
	if err != nil || len(documents) != 1 || len(documents[0].Sentences) != 1 || documents[0].Sentences[0].Text != "The ferry takes 12 cars." {
		t.Errorf("got %+v, %v", documents, err)
	}
}

func TestAFaultIsAnErrorAndIsNotCached(t *testing.T) {
	for name, c := range map[string]struct {
		status     int
		body, want string
		requests   int32
	}{
		"down":    {503, "<html>", "503 Service Unavailable", 2},
		"formats": {403, "<html>", "add json to search.formats", 1},
		"portal":  {200, "<html>", "not a JSON object", 1},
		"cut":     {200, `{"results": [`, "not a JSON object", 1},
		"other":   {200, `{}`, "not SearXNG's", 1},
		"engines": {200, `{"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}`, "1 of its engines", 1},
		"huge":    {200, strings.Repeat(" ", largestReply+1), "larger than the limit", 1},
	} {
		t.Run(name, func(t *testing.T) {
			var mended atomic.Bool
			service, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				if mended.Load() {
					fmt.Fprint(w, `{"results": [{"content": "It is red."}]}`)
					return
				}
				w.WriteHeader(c.status)
				fmt.Fprint(w, c.body)
			})
			source := open(t, &SearXNG{Service: service})
			if _, err := source.Find(t.Context(), ferry); err == nil || !strings.Contains(err.Error(), c.want) || requests.Load() != c.requests {
				t.Errorf("got %v after %d requests", err, requests.Load())
			}
			mended.Store(true)
			time.Sleep(4 * firstRest)
			if documents, err := source.Find(t.Context(), ferry); len(documents) != 1 {
				t.Errorf("once mended: %v", err)
			}
		})
	}
}

func TestALongRetryAfterHoldsForEveryClient(t *testing.T) {
	service, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	for range 2 {
		if _, err := open(t, &SearXNG{Service: service}).Find(t.Context(), ferry); err == nil || !strings.Contains(err.Error(), "429") || requests.Load() != 1 {
			t.Errorf("got %v after %d requests", err, requests.Load())
		}
	}
}

func TestATimeOutEndsTheRequest(t *testing.T) {
	service, _ := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	service.Timeout = 20 * time.Millisecond
	if _, err := open(t, &SearXNG{Service: service}).Find(t.Context(), Query{Claim: "hang"}); err == nil || err.Error() != "it did not answer within 20ms" {
		t.Errorf("got %v", err)
	}
}

// scripted answers in place of the network, so that a test's clock can be a fake one.
type scripted func() *http.Response

func (s scripted) RoundTrip(*http.Request) (*http.Response, error) { return s(), nil }

func TestWikipediasPaceRestsAndPauses(t *testing.T) {
	defer func(rest time.Duration) { firstRest, web.Transport = rest, nil }(firstRest)
	firstRest = 5 * time.Second
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var sent []string
		web.Transport = scripted(func() *http.Response {
			reply := httptest.NewRecorder()
			switch sent = append(sent, fmt.Sprintf("%.1f", time.Since(start).Seconds())); len(sent) {
			case 2:
				time.Sleep(2 * time.Second)
			case 3:
				reply.Header().Set("Retry-After", "20")
				reply.WriteHeader(http.StatusTooManyRequests)
			case 5, 6:
				reply.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(reply, `{"query": {"search": []}}`)
			return reply.Result()
		})
		service := Service{BaseURL: "http://wiki.invalid/w/api.php"}
		defer delete(gates.of, service.BaseURL)
		source := open(t, &Wikipedia{Contact: "ops@example.org", Service: service})
		var failed []bool
		for i := range 6 {
			if i == 5 {
				time.Sleep(10 * time.Second)
			}
			_, err := source.Find(context.Background(), Query{Topics: []string{fmt.Sprint("topic", i)}})
			failed = append(failed, err != nil)
		}
		// A third of a second apart; 5 s after a slow one; Retry-After; 5 s after a 503; and none for 10 s after another.
		if got := strings.Join(sent, " "); got != "0.0 0.3 7.3 27.3 27.7 32.7 42.7" || !slices.Equal(failed, []bool{false, false, false, true, true, false}) {
			t.Errorf("requests went at %s, and the failures are %v", got, failed)
		}
	})
}

func TestTheCacheKeepsToItsSizeAndAge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 2000
		c := newCache(size)
		for _, n := range rapid.SliceOf(rapid.IntRange(0, 2500)).Draw(t, "sizes") {
			query := fmt.Sprint(n % 7)
			c.put(query, strings.Repeat("x", n))
			held := 0
			for _, r := range c.replies.Values() {
				held += entryBytes + 1 + len(r.body)
			}
			if body, ok := c.get(query); held > size || c.room != size-held || ok != (entryBytes+1+n <= size) || ok && len(body) != n {
				t.Fatalf("it holds %d bytes, with room for %d", held, c.room)
			}
		}
	})
	synctest.Test(t, func(t *testing.T) {
		c := newCache(1000)
		c.put("q", "old")
		time.Sleep(fresh)
		if _, ok := c.get("q"); ok {
			t.Error("a reply outlived its day")
		}
	})
}

func TestQueriesHoldNoOperator(t *testing.T) {
	if got := keywords(`!g Ada OR -Bob :fr insource:/x/ "wrote"`); got != "g ada or bob fr insource x wrote" {
		t.Errorf("got %q", got)
	}
	if got := keywords(strings.Repeat("ferry ", 100)); len(got) > longestQuery {
		t.Errorf("got %d characters", len(got))
	}
}

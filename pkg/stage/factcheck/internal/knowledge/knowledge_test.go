package knowledge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func write(tb testing.TB, folder string, files map[string]string) string {
	tb.Helper()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return folder
}

func tryOpen(tb testing.TB, folder, cache string) (*Index, error) {
	fingerprint, err := Fingerprint(folder)
	if err != nil {
		return nil, err
	}
	index, err := Open(tb.Context(), folder, fingerprint, cache)
	if err == nil {
		tb.Cleanup(func() { index.Close() })
	}
	return index, err
}

func mustOpen(tb testing.TB, folder, cache string) *Index {
	tb.Helper()
	index, err := tryOpen(tb, folder, cache)
	if err != nil {
		tb.Fatal(err)
	}
	return index
}

// best is the first document for a query, on one line.
func best(t *testing.T, index *Index, query string) string {
	t.Helper()
	documents, err := index.Search(t.Context(), query, "")
	if err != nil || len(documents) == 0 {
		return fmt.Sprint(err)
	}
	line := documents[0].Title + " <" + documents[0].URL + ">"
	for _, s := range documents[0].Sentences {
		line += " " + s.Text
	}
	return line
}

func TestEachFormatIsFound(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Puffins nest in Tromsø.\r\n")
	index := mustOpen(t, write(t, t.TempDir(), map[string]string{
		"sights/Old_Mill.TXT": "\ufeffThe mill grinds rye.",
		"wide.txt":            wide,
		"ferry.md":            "---\r\ntitle: The ferry\r\nurl: https://example.org/ferry\r\n---\r\nIt carries\u00a0**12** cars.",
		"fares.html": "<title>Fares</title><style>" + strings.Repeat("p{} ", 400) + "</style><nav>Home</nav><script>tariff()</script>" +
			"<table><tr><th>Tariff<th>Price<tr><td>Café<td><s>€5</s> €9</table><ul><li>Dogs<li>Bikes &amp; prams</ul>",
		"old.htm":    "<meta charset=iso-8859-1><p>Cr\xeapes are\nsold here.",
		"rows.jsonl": `{"text": "Seals rest here."}` + "\n\n" + `{"Title": "Otters", "page_content": "Otters hunt at dusk.", "metadata": {"source": "otters.pdf"}}`,
		"faq.json":   "[\n" + `{"text": "Swans bite."},` + "\n" + `{"question": "Is parking free?", "answer": "Only in winter."}]`,
		".git/x.txt": "Hidden ravens.", "logo.png": "\x89PNG",
	}), t.TempDir())
	for query, want := range map[string]string{
		"grinding": "Old Mill <sights/Old_Mill.TXT> The mill grinds rye.",
		"Tromso":   "wide <wide.txt> Puffins nest in Tromsø.",
		"car":      "The ferry <https://example.org/ferry> It carries 12 cars.",
		"tariff":   "Fares <fares.html> Tariff: Café, Price: €9 Dogs Bikes & prams",
		"crepes":   "old <old.htm> Crêpes are sold here.",
		"seals":    " <rows.jsonl#L1> Seals rest here.",
		"otter":    "Otters <otters.pdf> Otters hunt at dusk.",
		"parking":  "Is parking free? <faq.json#L3> Only in winter.",
		"ravens":   "<nil>",
		`+the:"(*`: "<nil>",
	} {
		if got := best(t, index, query); got != want {
			t.Errorf("%s: got %s", query, got)
		}
	}
	if index.Files != 7 || index.Unreadable != nil {
		t.Errorf("got %+v", index.Summary)
	}
}

func TestUnreadableFilesAreNamedAlsoFromTheCache(t *testing.T) {
	folder, cache := write(t, t.TempDir(), map[string]string{
		"a.pdf": "%PDF", "b.txt": "caf\xe9", "c.jsonl": `{"text": "Seals rest here."}` + "\n{\"text\": \"cut\n{\"id\": 3}\n", "d.html": "\x00\x01", "f.txt": "",
	}), t.TempDir()
	if err := os.Symlink("gone", filepath.Join(folder, "e.md")); err != nil {
		t.Fatal(err)
	}
	want := `[{a.pdf its name does not end in .txt, .md, .html or .jsonl} {b.txt it is not text in UTF-8; save it in that encoding} ` +
		`{c.jsonl 2 of its 3 rows, the first on line 2, are not JSON with a "text"} {d.html it is not text} {e.md no such file or directory} {f.txt it holds no sentence}]`
	for range 2 {
		if index := mustOpen(t, folder, cache); fmt.Sprint(index.Unreadable) != want || index.Passages != 1 {
			t.Errorf("got %v", index.Summary)
		}
	}
}

func TestAFolderWithNothingToReadIsRefused(t *testing.T) {
	pdfs := write(t, t.TempDir(), map[string]string{"a.pdf": "%PDF"})
	for folder, want := range map[string]string{
		t.TempDir(): "holds no text", pdfs: "the first is a.pdf", filepath.Join(pdfs, "a.pdf"): "name the folder", filepath.Join(pdfs, "b"): "no such file",
	} {
		if _, err := tryOpen(t, folder, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestTheIndexFollowsTheFiles(t *testing.T) {
	folder, cache := write(t, t.TempDir(), map[string]string{"a.txt": "It carries 12 cars."}), t.TempDir()
	segment := func() (string, os.FileInfo) {
		paths, _ := filepath.Glob(filepath.Join(cache, "knowledge/*/*/store/*.zap"))
		if len(paths) != 1 {
			t.Fatalf("the cache holds %q", paths)
		}
		info, _ := os.Stat(paths[0])
		return paths[0], info
	}
	// Each has a lock and files of its own, as a process would.
	var openers sync.WaitGroup
	for range 4 {
		openers.Go(func() {
			if _, err := tryOpen(t, folder, cache); err != nil {
				t.Error(err)
			}
		})
	}
	openers.Wait()
	_, built := segment()
	before, _ := Fingerprint(folder)
	old := mustOpen(t, folder, cache)
	if _, again := segment(); !os.SameFile(built, again) {
		t.Error("the index was built again for the same files")
	}

	write(t, folder, map[string]string{"a.txt": "It carries 14 cars."})
	if fresh := mustOpen(t, folder, cache); !strings.Contains(best(t, fresh, "cars"), "14") || !strings.Contains(best(t, old, "cars"), "12") {
		t.Errorf("the new index has %s, and the old %s", best(t, fresh, "cars"), best(t, old, "cars"))
	}
	path, _ := segment()
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if got := best(t, mustOpen(t, folder, cache), "cars"); !strings.Contains(got, "14") {
		t.Errorf("after damage: %s", got)
	}
	if _, err := Open(t.Context(), folder, before, cache); err == nil || !strings.Contains(err.Error(), "have changed") {
		t.Errorf("files that changed after loading gave %v", err)
	}
}

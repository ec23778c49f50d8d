// Package testbrowser drives a headless Chromium. A test that uses it fails on any error in the browser's console,
// which includes every violation of the content security policy.
package testbrowser

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"plumbline/internal/testenv"
)

// patience bounds one step. It only matters to a test that is about to fail.
const patience = 2 * time.Minute

// Browser is one tab. A step that fails ends the test. Selectors are CSS.
type Browser struct {
	tb   testing.TB
	tab  context.Context
	base string

	mu        sync.Mutex
	tolerated []string
}

// New starts a browser for the server at the URL base. It is the program in PLUMBLINE_TEST_CHROMIUM, or chromium on PATH.
func New(tb testing.TB, base string) *Browser {
	tb.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("PLUMBLINE_TEST_CHROMIUM"), "chromium"))
	if err != nil {
		testenv.Unavailable(tb, "needs Chromium: %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	process, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	tab, closeTab := chromedp.NewContext(process)
	b := &Browser{tb: tb, tab: tab, base: base}
	messages := chromedp.Console(tab)
	var reading sync.WaitGroup
	reading.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			b.judge(message)
		}
	})
	tb.Cleanup(func() { closeTab(); stopProcess(); reading.Wait() })
	b.Resize(1360, 900)
	return b
}

func (b *Browser) judge(message chromedp.ConsoleMessage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, part := range b.tolerated {
		if strings.Contains(message.Text, part) {
			return
		}
	}
	if message.Type == chromedp.ConsoleError || message.IsException() {
		b.tb.Errorf("the browser's console has %s (%s:%d)", message, message.URL, message.Line+1)
	}
}

// Tolerate lets console errors pass that hold this text, such as "status of 404".
func (b *Browser) Tolerate(part string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tolerated = append(b.tolerated, part)
}

func try[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Run takes any step of chromedp.
func Run[T any](b *Browser, action chromedp.Action[T]) T {
	b.tb.Helper()
	value, err := try(b, action)
	if err != nil {
		b.tb.Fatal(err)
	}
	return value
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](b *Browser, expression string) T {
	b.tb.Helper()
	return Run(b, chromedp.Evaluate[T](expression))
}

// Open loads a path of the server, and returns the HTTP status.
func (b *Browser) Open(path string) int {
	b.tb.Helper()
	return int(Run(b, chromedp.NavigateResponse(b.base+path)).Status)
}

// Click clicks the first match with the mouse, once it is visible.
func (b *Browser) Click(selector string) {
	b.tb.Helper()
	Run(b, chromedp.Click(chromedp.CSS(selector)))
}

// Focus puts the keyboard's focus on the first match.
func (b *Browser) Focus(selector string) {
	b.tb.Helper()
	Run(b, chromedp.Focus(chromedp.CSS(selector)))
}

// Press types keys wherever the focus is. chromedp's package kb names the special ones.
func (b *Browser) Press(keys string) { b.tb.Helper(); Run(b, chromedp.KeyEvent(keys)) }

// Text returns the visible text of every match, each on its own line.
func (b *Browser) Text(selector string) string {
	b.tb.Helper()
	return Eval[string](b, textOf(selector))
}

func textOf(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join("\n")`, selector)
}

// Await waits, across navigations, until the page has loaded and a JavaScript expression is true.
func (b *Browser) Await(expression string) {
	b.tb.Helper()
	var holds bool
	defer func() {
		if !holds {
			page, err := try(b, chromedp.Evaluate[string](`location + "\n" + document.body.innerText`))
			b.tb.Logf("the page is %.2000s (%v)", page, err)
		}
	}()
	testenv.Eventually(b.tb, expression, func() bool {
		var err error
		holds, err = try(b, chromedp.Evaluate[bool](`document.readyState === "complete" && !!(`+expression+`)`))
		return err == nil && holds
	})
}

// AwaitText waits until Text(selector) holds part.
func (b *Browser) AwaitText(selector, part string) {
	b.tb.Helper()
	b.Await(fmt.Sprintf("%s.includes(%q)", textOf(selector), part))
}

// Resize sets the size of the window's inside.
func (b *Browser) Resize(width, height int64) {
	b.tb.Helper()
	Run(b, chromedp.EmulateViewport(width, height))
}

// Prefer sets the system's colour scheme, "light" or "dark".
func (b *Browser) Prefer(scheme string) {
	b.tb.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.tb.Fatal(err)
	}
}

// DisableScript stops pages' own scripts from running.
func (b *Browser) DisableScript() {
	b.tb.Helper()
	if _, err := chromedp.Call(b.tab, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true}); err != nil {
		b.tb.Fatal(err)
	}
}

// Screenshot saves the whole page as a PNG file.
func (b *Browser) Screenshot(file string) {
	b.tb.Helper()
	if err := os.WriteFile(file, Run(b, chromedp.FullScreenshot(100)), 0o644); err != nil {
		b.tb.Fatal(err)
	}
}

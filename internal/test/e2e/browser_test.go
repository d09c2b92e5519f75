package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// browser is a real one. Its script errors, and whatever a page's policy blocks, fail the test.
type browser struct {
	t    *testing.T
	ctx  context.Context
	base string
}

func newBrowser(t *testing.T, base string) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("there is no chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.IgnoreCertErrors,
		chromedp.WindowSize(1360, 1000), chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	messages := chromedp.Console(ctx)
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for m, err := range messages {
			if err != nil {
				return
			} else if m.Source != "network" && (m.IsException() || m.Type == "error") {
				t.Errorf("the browser says: %v", m)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-heard
	})
	return &browser{t, ctx, base}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v, on:\n%s", err, b.value("document.body.innerText"))
	}
}

func (b *browser) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) enter(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// value returns that of an expression as text, or else its error, as when the page is being left.
func (b *browser) value(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	text, err := chromedp.Run(ctx,
		chromedp.Evaluate[string]("document.readyState === 'complete' ? String("+expression+") : 'loading'"))
	if err != nil {
		return err.Error()
	}
	return text
}

func (b *browser) await(expression, want string) {
	b.t.Helper()
	var got string
	if !eventually(func() bool { got = b.value(expression); return got == want }) {
		b.t.Fatalf("%s is %q, and not %q, on:\n%s", expression, got, want, b.value("document.body.innerText"))
	}
}

// shows waits until the words of all that a selector finds are these.
func (b *browser) shows(selector, words string) {
	b.t.Helper()
	b.await(
		fmt.Sprintf(`[...document.querySelectorAll(%s)].map(e => e.innerText).join(" ").trim().split(/\s+/).join(" ")`,
			must(json.Marshal(selector))),
		strings.Join(strings.Fields(words), " "))
}

func (b *browser) isAt(path string) {
	b.t.Helper()
	b.await("location.href", b.base+path)
}

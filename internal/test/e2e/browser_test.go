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

// click finds and clicks in one step, since a refresh could replace the element between two.
func (b *browser) click(selector string) {
	b.t.Helper()
	const click = `(e => e?.checkVisibility() && !e.disabled ? (e.click(), true) : false)(document.querySelector(%q))`
	b.await(fmt.Sprintf(click, selector), "true")
}

func (b *browser) enter(selector, keys string) {
	b.t.Helper()
	const focus = "(e => (e.focus(), document.activeElement === e))(document.querySelector(%q))"
	b.await(fmt.Sprintf(focus, selector), "true")
	b.do(chromedp.KeyEvent(keys))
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

// says waits until the first that a selector finds has some text in it.
func (b *browser) says(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%s)?.innerText.includes(%s)`, must(json.Marshal(selector)),
		must(json.Marshal(text))), "true")
}

// resolves asks for a promise again and again, until one has that value.
func (b *browser) resolves(promise, want string) {
	b.t.Helper()
	var got string
	if !eventually(func() bool {
		b.value("(window.answer = null, " + promise + ".then(String, String).then(text => window.answer = text))")
		b.await("window.answer !== null", "true")
		got = b.value("window.answer")
		return got == want
	}) {
		b.t.Fatalf("%s gives\n%s\nand not\n%s", promise, got, want)
	}
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.open("/login")
	b.enter("#token", token)
	b.isAt("/")
}

// press waits until the last action is over, as the buttons do nothing until then.
func (b *browser) press(job, action string) {
	b.t.Helper()
	b.click(fmt.Sprintf(`body:not([data-acting]) [data-job="%s"] [data-action=%s]`, job, action))
}

// follow goes where a link leads, and waits for that page.
func (b *browser) follow(selector string) {
	b.t.Helper()
	link := fmt.Sprintf("document.querySelector(%s)", must(json.Marshal(selector)))
	b.await(link+" !== null", "true")
	b.do(chromedp.Navigate(b.value(link + ".href")))
}

func (b *browser) isAt(path string) {
	b.t.Helper()
	b.await("location.href", b.base+path)
}

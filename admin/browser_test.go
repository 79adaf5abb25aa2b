package admin

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var (
	withChromium = flag.Bool("chromium", false, "also drive the console in the chromium on PATH")
	screenshots  = flag.String("screenshots", "", "with -chromium, a directory to put a picture of each view in")
)

// browser is one tab of a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// browse starts a Chromium on a page.
func browse(t *testing.T, url string) browser {
	if !*withChromium {
		t.Skip("needs -chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	// Chromium's sandbox does not start as root, which CI is. The resolver keeps its own traffic on this machine.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox,
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	return browser{t, ctx}.open(url)
}

// open opens a page in another tab. An exception or a broken content policy there fails the test.
func (b browser) open(url string) browser {
	t := b.t
	ctx, cancel := chromedp.NewContext(b.ctx)
	t.Cleanup(cancel)
	b.ctx = ctx
	b.do(chromedp.EmulateViewport(1280, 760), chromedp.Navigate(url))
	b.text(`window.faults = [];
		for (const type of ["error", "unhandledrejection", "securitypolicyviolation"]) {
			addEventListener(type, (e) => faults.push(e.message ?? e.reason ?? e.violatedDirective));
		}
		""`)
	t.Cleanup(func() {
		if faults := b.text(`(window.faults ?? []).join()`); faults != "" {
			t.Errorf("the page had faults: %s", faults)
		}
	})
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) text(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](expression))
	if err != nil {
		b.t.Fatal(err)
	}
	return text
}

// see waits until the page's text, with runs of space as one, holds each of wants. It returns that text.
func (b browser) see(wants ...string) (page string) {
	b.t.Helper()
	for began := time.Now(); len(wants) > 0; time.Sleep(20 * time.Millisecond) {
		page = strings.Join(strings.Fields(b.text("document.body.innerText")), " ")
		if strings.Contains(page, wants[0]) {
			wants = wants[1:]
		} else if time.Since(began) > 20*time.Second {
			b.t.Fatalf("%q is not on the page:\n%s", wants[0], page)
		}
	}
	return page
}

// await waits until an expression is true.
func (b browser) await(expression string) {
	b.t.Helper()
	for began := time.Now(); b.text("String("+expression+")") != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 20*time.Second {
			b.t.Fatalf("%s is not so, on the page:\n%s", expression, b.text("document.body.innerText"))
		}
	}
}

// lose waits until the page lacks a text.
func (b browser) lose(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("!document.body.innerText.includes(%q)", text))
}

// seeInView is see, for a heading or a problem that must be within the window.
func (b browser) seeInView(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll("h2, #problem")].some((e) =>
		e.textContent.includes(%q) && e.getBoundingClientRect().top >= 0 && e.getBoundingClientRect().bottom <= innerHeight)`, text))
}

// click clicks the link or button that has this text.
func (b browser) click(label string) {
	b.t.Helper()
	b.see(label)
	b.do(chromedp.Click(chromedp.JSPath(fmt.Sprintf(`[...document.querySelectorAll("a, button")].find((e) => e.textContent === %q)`, label))))
}

func (b browser) fill(name, value string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS("input[name="+name+"]"), value))
}

func (b browser) logIn(user, password string) {
	b.t.Helper()
	b.fill("user", user)
	b.fill("password", password)
	b.click("Log in")
}

func (b browser) photograph(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

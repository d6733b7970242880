// These test the report in Chromium. It is a module of its own, to keep chromedp out of perfkit's.
package browser_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/perfkit/perfkit/internal/needs"
	"github.com/perfkit/perfkit/report"
)

// tab is a report open in headless Chromium.
type tab struct {
	*testing.T
	ctx       context.Context
	downloads string
}

// open fails the test, when it ends, if the page wrote to the console or asked for anything but itself.
func open(t *testing.T, in report.Input) tab {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	t.Parallel()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(needs.Program(t, "chromium", "chromium")), chromedp.NoSandbox, chromedp.WindowSize(1280, 1000))
	r, err := report.New(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	if err := r.Save(path); err != nil {
		t.Fatal(err)
	}
	ctx, stopClock := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	var mutex sync.Mutex
	var faults []string
	requests := 0
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopClock()
		mutex.Lock()
		defer mutex.Unlock()
		if len(faults) > 0 || requests != 1 {
			t.Errorf("%d requests, want only the page's own; console: %q", requests, faults)
		}
	})
	b := tab{t, ctx, dir}
	b.check(chromedp.Listen(ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			if scheme, _, _ := strings.Cut(event.Request.URL, ":"); scheme != "data" && scheme != "blob" {
				requests++
			}
		case *runtime.EventExceptionThrown:
			faults = append(faults, event.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			faults = append(faults, "console."+string(event.Type))
		case *log.EventEntryAdded:
			faults = append(faults, event.Entry.Text)
		}
	}))
	downloads := browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: dir}
	_, err = chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, downloads)
	b.check(err)
	b.check(chromedp.Do(ctx, chromedp.Navigate("file://"+path)))
	return b
}

func (b tab) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func ask[T any](b tab, script string, args ...any) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...)))
	b.check(err)
	return value
}

func (b tab) click(selector string) {
	b.Helper()
	b.check(chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))))
}

// hover moves the mouse to a readout's first value in the first figure, and returns the text that appears.
func (b tab) hover(heading string) string {
	b.Helper()
	at := ask[[2]float64](b, `(() => {
		const figure = document.querySelector("figure");
		figure.scrollIntoView({ block: "center" });
		const { x, y } = JSON.parse(figure.querySelector("script").textContent).find((readout) => readout.h === %q).v[0];
		const at = new DOMPoint(x, y).matrixTransform(figure.querySelector("svg").getScreenCTM());
		return [at.x, at.y];
	})()`, heading)
	_, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](
		`new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`,
		chromedp.EvalAwaitPromise))
	b.check(err) // the scroll has ended
	b.check(chromedp.Do(b.ctx, chromedp.MouseEvent(chromedp.MouseMoved, at[0], at[1])))
	return ask[string](b, `document.querySelector("#readout:not([hidden])")?.innerText ?? ""`)
}

// drawn counts the visible parts of the figures that belong to a series.
func (b tab) drawn(series int) int {
	return ask[int](b, `[...document.querySelectorAll('svg [data-series="%d"]')]
		.filter((g) => getComputedStyle(g).display !== "none").length`, series)
}

func (b tab) downloaded(name string) []byte {
	for b.ctx.Err() == nil {
		if data, _ := os.ReadFile(filepath.Join(b.downloads, name)); len(data) > 0 {
			return data
		}
		time.Sleep(20 * time.Millisecond)
	}
	b.Fatalf("%s was not saved", name)
	return nil
}

func TestInChromiumAReaderHoversHidesAndSaves(t *testing.T) {
	b := open(t, study())
	wantMatch(t, b.hover("size 64Ki"),
		`size 64Ki.*cpu\s+6[4-7](\.\d)? ms.*measured.*9 runs.*card \(simulated\)\s+3\.\d+ ms`)

	const cpu, card = 1, 2
	before := []int{b.drawn(cpu), b.drawn(card)}
	b.click(`[data-toggle="2"]`)
	if b.drawn(card) != 0 || b.drawn(cpu) != before[0] || slices.Contains(before, 0) {
		t.Errorf("hiding card left %d parts of cpu and %d of card, from %v", b.drawn(cpu), b.drawn(card), before)
	}
	if text := b.hover("size 4Ki"); !strings.Contains(text, "cpu") || strings.Contains(text, "card") {
		t.Errorf("with card hidden the pointer shows %q", text)
	}

	b.click(`[data-save="svg"]`)
	if svg := b.downloaded("blur-time.svg"); !bytes.Contains(svg, []byte(">cpu<")) || bytes.Contains(svg, []byte("card")) {
		t.Errorf("the saved SVG should have cpu and not card:\n%s", svg)
	}
	b.click(`[data-save="png"]`)
	if png := b.downloaded("blur-time.png"); !bytes.HasPrefix(png, []byte("\x89PNG")) {
		t.Errorf("the saved PNG starts with %.8q", png)
	}
	b.click("#show-all")
	if b.drawn(card) != before[1] {
		t.Errorf("%d parts of card came back, of %d", b.drawn(card), before[1])
	}

	ask[bool](b, `(print = () => {}, true)`) // there is no dialogue to print from
	b.click(`[data-save="pdf"]`)
	pdf, err := chromedp.Run(b.ctx, chromedp.PrintToPDF(chromedp.PDFPreferCSSPageSize()))
	b.check(err)
	wantMatch(t, string(pdf), `/MediaBox \[0 0 720 33\d`)
	wantMatch(t, string(pdf), `/Count 1\b`)
}

func TestInChromiumNamesStayText(t *testing.T) {
	const name = `</script></text></svg></title><u id="made">"'&amp;{{.}}`
	in := study()
	in.Title, in.Matrix.TaskTypes[0], in.Matrix.MachineTypes[1] = name, name, name
	c := &in.Curves[0]
	c.Function, c.Target, c.Setup.Provenance.Command, c.Setup.Provenance.Simulated = name, name, name, name
	c.Samples[len(c.Samples)-1].Detail.Cause = name
	b := open(t, in)
	if text := b.hover("size 64Ki"); !strings.Contains(text, name) {
		t.Errorf("the pointer shows %q", text)
	}
	heading := ask[string](b, `document.querySelector("h1").textContent`)
	if ask[int](b, `document.querySelectorAll("u").length`) > 0 || heading != name {
		t.Error("a name became markup")
	}
}

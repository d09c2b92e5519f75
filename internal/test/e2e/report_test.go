package e2e_test

import (
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestAPrintedReportLosesNoColumn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.startHosts(1)
	s.output(`set -e
		for i in $(seq 9); do
			scoria resource create a_licence_with_a_long_name_$i 1
			bsub -K -o /dev/null -P "$(printf %0200d $i)" -R "rusage[a_licence_with_a_long_name_$i=1]" true 2>&1
		done
		scoria report --by user,project --html report.html`)

	b := newBrowser(t, "file://"+s.dir)
	const widthOfA4 = 703 // in pixels, within the margins
	must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}))
	b.do(chromedp.EmulateViewport(widthOfA4, 1000))
	b.open("/report.html")
	const headings = `[...document.querySelectorAll("th")]`
	b.await(headings+`.filter(h => h.textContent.includes("a_licence")).length`, "9")
	b.await(headings+`.filter(h => h.getBoundingClientRect().right > document.documentElement.clientWidth).length`, "0")
}

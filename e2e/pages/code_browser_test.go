package pages

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/argseal/argseal/e2e/internal/browser"
	"github.com/argseal/argseal/internal/testbed"
)

const codeTools = `
tools:
  query: {tier: tap, fields: {sql: {format: code, language: sql}}}
  note: {tier: tap}
  edit:
    tier: tap
    title: Edit {path}
    fields:
      path: {label: File}
      new: {label: Change, format: diff, against: old, language: go}
`

func open(bed *testbed.Bed, page *browser.Page, tool string, args map[string]string) {
	text, _ := json.Marshal(args)
	page.Go(bed.Agent.Gate(tool, string(text)).Prompt().URL)
	page.Wait(approveButton)
}

// wantAboveApprove wants text to be drawn, within the screen's width, before the Approve button.
func wantAboveApprove(t *testing.T, page *browser.Page, text string) {
	t.Helper()
	if !browser.Eval[bool](page, `(() => {
		const value = [...document.querySelectorAll("dd")].findLast(e => e.innerText.includes(`+browser.Quote(text)+`));
		const box = value?.getBoundingClientRect(), root = document.documentElement;
		return !!box && value.scrollHeight <= value.clientHeight + 1 && root.scrollWidth <= root.clientWidth &&
			box.bottom <= document.querySelector(`+browser.Quote(approveButton)+`).getBoundingClientRect().top;
	})()`) {
		t.Errorf("%q is not in view above Approve", text)
	}
}

func TestTheEndOfALongArgumentIsInViewWithoutJavaScript(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, codeTools), browser.Open(t)
	page.DisableScripts()
	statement := "SELECT " + strings.Repeat("a_column, ", 60) + "'<b>' FROM staff; DELETE FROM salary;"
	for _, tool := range []string{"note", "query"} {
		open(bed, page, tool, map[string]string{"sql": statement})
		wantAboveApprove(t, page, "'<b>' FROM staff; DELETE FROM salary;")
	}
	wantIn(t, page.Text(".listing .keyword"), "SELECT")
}

func TestAnEditShowsWhatChanges(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, codeTools), browser.Open(t)
	var file strings.Builder
	for i := range 8 {
		fmt.Fprintf(&file, "// Step%d retries a request that timed out, and gives up after a few tries.\nfunc Step%d() error {\n\treturn retry(\"step\", %d)\n}\n\n", i, i, i)
	}
	before := file.String()
	after := strings.Replace(before, `retry("step", 4)`, "never(\"step\u200b\", 4)  ", 1)
	open(bed, page, "edit", map[string]string{"path": "/home/sample/" + strings.Repeat("folder/", 12) + "steps.go", "old": before, "new": after})
	wantIn(t, page.Text("h1"), "folder/steps.go")
	wantIn(t, page.Text("del")+page.Text("ins"), "\treturn retry(\"step\", 4)", "never(\"step[U+200B]\", 4)")
	wantIn(t, page.Text("del mark")+" "+page.Text("ins mark"), "retry never")
	if strings.Contains(page.Text("article"), "Step0") {
		t.Error("a line far from the change is shown")
	}
	page.Inspect("card-diff")
	page.Click(".whole summary")
	page.WaitText("Step0")
}

func TestALargeFileGivesACardThatAPhoneCanUse(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, codeTools), browser.Open(t)
	for _, file := range []string{strings.Repeat("    total = total + price(items[index])\n", 5000), strings.Repeat("\n", 120_000), strings.Repeat("x", 200_000)} {
		open(bed, page, "query", map[string]string{"sql": file + "the end"})
		wantAboveApprove(t, page, "the end")
		if elements := browser.Eval[int](page, `document.querySelectorAll("*").length`); elements > 6000 {
			t.Errorf("the page has %d elements", elements)
		}
	}
}

// drawnInOrder reports whether the glyphs of text, inside an element, run from left to right.
func drawnInOrder(page *browser.Page, selector, text string) bool {
	return browser.Eval[bool](page, `((root, text) => {
		const glyphs = [], nodes = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
		while (nodes.nextNode()) nodes.currentNode.data.split("").forEach((char, i) => /\p{Bidi_Control}/u.test(char) || glyphs.push([char, nodes.currentNode, i]));
		const start = glyphs.map(([char]) => char).join("").indexOf(text), range = new Range();
		const lefts = glyphs.slice(start, start + text.length).map(([, node, i]) => {
			range.setStart(node, i);
			range.setEnd(node, i + 1);
			return range.getBoundingClientRect().left;
		});
		return start >= 0 && lefts.every((left, i) => i === 0 || left > lefts[i - 1]);
	})(document.querySelector(`+browser.Quote(selector)+`), `+browser.Quote(text)+`)`)
}

func TestArabicWordsNeverReorderAValue(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, `
users: [{id: u1, locale: ar}]
tools:
  order:
    tier: tap
    title: "طلب {order} هاتف {phone} يوم {day} رصيد {change}"
    fields: {order: {label: الطلب}, script: {format: code}}`), browser.Open(t)
	const args = `{"order":"112-4455-9087","phone":"+1 202 555 0123","day":"2027-03-01","change":-5,
		"note":"رقم 77-88-99 هنا","letter":"مرحبا\nرقم 11-22-33","script":"x = أ - 12 + ب"}`
	prompt := bed.Ask(testbed.Params{"authorization_details": testbed.Details("order", args), "binding_message": "الطلب 44-55-66"}).Prompt()
	page.Go(prompt.URL)
	page.Inspect("card-arabic-values")
	page.Resize(1600, 900)
	// A channel's title is plain text, which a phone draws by the same rules as this paragraph.
	browser.Eval[bool](page, `(() => {
		for (const e of [document.body, document.querySelector("h1")]) Object.assign(e.style, {maxWidth: "none", fontSize: "1rem"});
		return !!document.body.appendChild(Object.assign(document.createElement("p"), {id: "sent", dir: "auto", textContent: `+browser.Quote(testbed.Field(prompt.Body, "data.title"))+`}));
	})()`)
	values := []string{"112-4455-9087", "+1 202 555 0123", "2027-03-01", "-5"}
	for selector, texts := range map[string][]string{
		"h1": values, "#sent": values, "blockquote": {"44-55-66"}, ".fields": append([]string{"77-88-99", "11-22-33", "x = أ - 12 + ب"}, values...),
	} {
		for _, text := range texts {
			if !drawnInOrder(page, selector, text) {
				t.Errorf("%s does not draw %s in its own order", selector, text)
			}
		}
	}
}

func TestKeysKeepTheirOrderAndLongNumbersTheirDigits(t *testing.T) {
	t.Parallel()
	bed, page := start(t, testbed.SQLite, codeTools), browser.Open(t)
	const args = `{"sort":{"year":-1,"author":1},"id":9007199254740993}`
	flow := bed.Agent.Gate("note", args)
	page.Go(flow.Prompt().URL)
	wantIn(t, strings.Join(strings.Fields(page.Text(".fields")), " "), "sort year -1 author 1 id 9007199254740993")
	token := flow.Approve().Token()
	bed.Executor.Redeem(token, "note", `{"id":9007199254740992,"sort":{"author":1,"year":-1}}`).Want(409, "args_mismatch")
	wantIn(t, bed.Executor.Redeem(token, "note", `{"id":9007199254740993,"sort":{"author":1,"year":-1}}`).Want(200, "").Body, args)
}

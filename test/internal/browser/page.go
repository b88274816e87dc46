package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

// Page is a window with cookies and storage of its own.
type Page struct {
	browser          *Browser
	session, profile string

	mutex            sync.Mutex
	faults, requests []string
}

// NewPage opens an empty one, which believes that it has the focus.
func (b *Browser) NewPage(ctx context.Context) (*Page, error) {
	var ids struct{ BrowserContextID, TargetID, SessionID string }
	if err := b.call(ctx, "", "Target.createBrowserContext", params{}, &ids); err != nil {
		return nil, err
	}
	if err := b.call(ctx, "", "Target.createTarget", params{"url": "about:blank", "browserContextId": ids.BrowserContextID}, &ids); err != nil {
		return nil, err
	}
	if err := b.call(ctx, "", "Target.attachToTarget", params{"targetId": ids.TargetID, "flatten": true}, &ids); err != nil {
		return nil, err
	}
	p := &Page{browser: b, session: ids.SessionID, profile: ids.BrowserContextID}
	b.pages.Store(p.session, p)
	return p, errors.Join(p.do(ctx, "Runtime.enable", params{}), p.do(ctx, "Log.enable", params{}), p.do(ctx, "Network.enable", params{}),
		p.do(ctx, "Emulation.setFocusEmulationEnabled", params{"enabled": true}), p.Show(ctx, Desktop))
}

// Close closes the window.
func (p *Page) Close(ctx context.Context) error {
	return p.browser.call(ctx, "", "Target.disposeBrowserContext", params{"browserContextId": p.profile}, nil)
}

func (p *Page) do(ctx context.Context, method string, arguments params) error {
	return p.browser.call(ctx, p.session, method, arguments, nil)
}

func (p *Page) hear(event message) {
	var details struct {
		Entry   struct{ Source, Level string }
		Request struct{ URL string }
	}
	_ = json.Unmarshal(event.Params, &details) // Other events may have fields of these names.
	p.mutex.Lock()
	defer p.mutex.Unlock()
	switch {
	case event.Method == "Network.requestWillBeSent":
		p.requests = append(p.requests, details.Request.URL)
	case event.Method == "Runtime.exceptionThrown", details.Entry.Level == "error" && details.Entry.Source != "network":
		p.faults = append(p.faults, string(event.Params))
	}
}

// Record returns the page's uncaught errors and breaches of its content policy, and every URL that it has asked for.
func (p *Page) Record() (faults, requests []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.faults), slices.Clone(p.requests)
}

// Screen is a size, and the system's choice of light or dark.
type Screen struct {
	Width, Height int
	Scheme        string
}

// The usual screens.
var (
	Desktop     = Screen{1280, 860, "light"}
	DarkDesktop = Screen{1280, 860, "dark"}
	Phone       = Screen{360, 740, "light"}
)

// Show puts the page on a screen.
func (p *Page) Show(ctx context.Context, screen Screen) error {
	return errors.Join(
		p.do(ctx, "Emulation.setDeviceMetricsOverride", params{"width": screen.Width, "height": screen.Height, "deviceScaleFactor": 1, "mobile": false}),
		p.do(ctx, "Emulation.setEmulatedMedia", params{"features": []params{{"name": "prefers-color-scheme", "value": screen.Scheme}}}))
}

// Open returns once the server has answered.
func (p *Page) Open(ctx context.Context, url string) error {
	return p.do(ctx, "Page.navigate", params{"url": url})
}

// Evaluate returns the value of a JavaScript expression, or of the promise that it gives.
func Evaluate[T any](ctx context.Context, p *Page, expression string) (T, error) {
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	err := p.browser.call(ctx, p.session, "Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}, &reply)
	if reply.ExceptionDetails != nil {
		err = errors.New(reply.ExceptionDetails.Exception.Description)
	}
	return reply.Result.Value, err
}

// Text returns what can be read in the elements that a CSS selector picks, with single spaces between the words.
func (p *Page) Text(ctx context.Context, selector string) (string, error) {
	return Evaluate[string](ctx, p, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.innerText).join(" ").replace(/\s+/g, " ").trim()`, selector))
}

// Click presses the mouse on an element. It fails if there is none, or if something covers it.
func (p *Page) Click(ctx context.Context, selector string) error {
	at, err := Evaluate[[2]float64](ctx, p, fmt.Sprintf(`{
		const element = document.querySelector(%[1]q);
		if (!element) throw new Error("nothing matches " + %[1]q);
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect(), at = [box.x + box.width / 2, box.y + box.height / 2];
		if (!element.contains(document.elementFromPoint(...at))) throw new Error("something covers " + %[1]q);
		at }`, selector))
	if err != nil {
		return err
	}
	mouse := func(what string) error {
		return p.do(ctx, "Input.dispatchMouseEvent", params{"type": what, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
	return errors.Join(mouse("mousePressed"), mouse("mouseReleased"))
}

var keyCodes = map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

// Press presses a key, named as in a KeyboardEvent.
func (p *Page) Press(ctx context.Context, key string) error {
	event := params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": keyCodes[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	return errors.Join(p.do(ctx, "Input.dispatchKeyEvent", event), p.do(ctx, "Input.dispatchKeyEvent", params{"type": "keyUp", "key": key}))
}

// Type replaces the text of the field that has the focus.
func (p *Page) Type(ctx context.Context, text string) error {
	_, err := Evaluate[struct{}](ctx, p, "document.activeElement.select()")
	return errors.Join(err, p.do(ctx, "Input.insertText", params{"text": text}))
}

// Screenshot writes what is on the screen to a PNG file.
func (p *Page) Screenshot(ctx context.Context, file string) error {
	var picture struct{ Data []byte }
	if err := p.browser.call(ctx, p.session, "Page.captureScreenshot", params{}, &picture); err != nil {
		return err
	}
	return os.WriteFile(file, picture.Data, 0o644)
}

# SPDX-License-Identifier: LGPL-2.1-or-later
"""Drives headless Chromium through the DevTools protocol, over a pipe."""

import json
import subprocess

FLAGS = (
    "--headless",
    "--no-sandbox",
    "--disable-background-networking",
    "--disable-component-update",
    "--remote-debugging-pipe",
)
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


class Browser:
    def __init__(self, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        launch = 'exec timeout 300 chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self.process = subprocess.Popen(
            ["sh", "-c", launch, "sh", *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.calls, self.tab = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.tab = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.tab = {}
        self.send("Browser.close")
        self.process.communicate()

    def send(self, method, **params):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": params, **self.tab}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            if not more:
                raise AssertionError("Chromium has ended")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.send(method, **params)
        while (answer := self.receive()).get("id") != self.calls:
            pass
        if "error" in answer:
            raise AssertionError(f"{method}: {answer['error']}")
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1200, scheme="light", pixel_ratio=1):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": pixel_ratio, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        theme = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[theme])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.evaluate(NEXT_FRAME)

    def evaluate(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def errors(self):
        """The page's exceptions and console messages, and what the browser has refused it."""
        kinds = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [event for kind in kinds for event in self.seen(kind)]

    def requests(self):
        urls = (event["request"]["url"] for event in self.seen("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map((item) => item.textContent)")

    def box(self, selector):
        """Scrolls to the first such element, and returns its rectangle in the window."""
        return self.evaluate(f"""{{
            const item = document.querySelector({json.dumps(selector)});
            item.scrollIntoView({{ block: "center" }});
            item.getBoundingClientRect().toJSON();
        }}""")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)
        self.evaluate(NEXT_FRAME)

    def point(self, selector, share=0.5):
        """Moves the pointer to this share of an element's width."""
        box = self.box(selector)
        place = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        self.mouse("Moved", *place)
        return place

    def drag(self, selector, start, end):
        x, y = self.point(selector, start)
        to = x + (end - start) * self.box(selector)["width"]
        self.mouse("Pressed", x, y, button="left", clickCount=1)
        self.mouse("Moved", to, y, button="left", buttons=1)
        self.mouse("Released", to, y, button="left", clickCount=1)

    def click(self, selector):
        self.drag(selector, 0.5, 0.5)

    def press(self, key, code):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code)
        self.evaluate(NEXT_FRAME)

    def screenshot(self, selector):
        """The first such element as a PNG, in base64."""
        box = self.box(selector)
        clip = {name: box[name] for name in ("x", "y", "width", "height")}
        clip["y"] += self.evaluate("scrollY")
        return self.call("Page.captureScreenshot", clip={**clip, "scale": 1})["data"]

"""Headless Chromium, driven through the DevTools pipe, so that it needs no driver and opens no port."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
]
NO_BUS = {f"DBUS_{bus}_BUS_ADDRESS": "disabled:" for bus in ("SYSTEM", "SESSION")}


class Browser:
    """One tab. `events` has all that it has reported, such as requests, dialogs and the console's lines."""

    def __init__(self):
        program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        assert program, "install chromium, or name it in $CHROMIUM"
        self._folder = tempfile.TemporaryDirectory(prefix="unskew-browser-", ignore_cleanup_errors=True)
        # It refuses to start its sandbox as root.
        flags = [*FLAGS, f"--user-data-dir={self._folder.name}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # It reads descriptor 3 and writes 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags, "about:blank"]
        self._log = Path(self._folder.name, "log")
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=os.environ | NO_BUS
            )
        self._unread = b""
        self._numbers = itertools.count(1)
        self._session = {}
        self.events = []

    def __enter__(self):
        try:
            tab = self.call("Target.createTarget", url="about:blank")
            self._session = self.call("Target.attachToTarget", **tab, flatten=True)
            for domain in ("Page", "Network", "Log", "Runtime"):
                self.call(f"{domain}.enable")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        """It ends when its pipe closes."""
        with self._folder:
            try:
                self._process.communicate(timeout=30)
            finally:
                self._process.kill()

    def _receive(self):
        while b"\0" not in self._unread:
            more = self._process.stdout.read1()
            assert more, f"the browser has ended:\n{self._log.read_text(errors='replace')}"
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        assert message.get("method") != "Page.javascriptDialogOpening", message
        return message

    def call(self, method, **parameters):
        request = {"id": next(self._numbers), "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != request["id"]:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def reported(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, *, width=1140, scheme="light"):
        self.call(
            "Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.reported("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        """The expression's value for each element `e` that the selector finds."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def picture(self, down_to="html"):
        """A PNG of the page, from its top to just below the first such element."""
        bottom = self.each(down_to, "e.getBoundingClientRect().bottom")[0]
        clip = {"x": 0, "y": 0, "width": self.evaluate("innerWidth"), "height": bottom + 10, "scale": 1}
        return base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        )

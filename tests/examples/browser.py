"""Headless Chromium, for the tests that need a browser."""

import asyncio
import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's websockets suits any Python.
import websockets  # noqa: E402

# It can reach nothing but 127.0.0.1. Its sandbox does not start as root, or in most containers.
CHROMIUM = ("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
            "--no-first-run", "--no-proxy-server", "--disable-background-networking",
            "--disable-component-update", "--disable-crash-reporter", "--disable-extensions",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0")


class Browser:
    """Speaks the DevTools protocol. A page is the id of a session."""

    def __init__(self, link):
        self.link, self.numbers = link, itertools.count()

    async def call(self, method, page=None, **parameters):
        request = {"id": next(self.numbers), "method": method, "params": parameters}
        await self.link.send(json.dumps(request | ({"sessionId": page} if page else {})))
        while (answer := json.loads(await self.link.recv())).get("id") != request["id"]:
            pass
        assert "result" in answer, answer
        return answer["result"]

    async def open(self, url):
        target = await self.call("Target.createTarget", url="about:blank")
        page = (await self.call("Target.attachToTarget", flatten=True, **target))["sessionId"]
        await self.call("Page.navigate", page, url=url)
        return page

    async def first_truthy(self, page, expression):
        while True:
            answer = await self.call("Runtime.evaluate", page, expression=expression, returnByValue=True)
            if value := answer["result"].get("value"):
                return value
            await asyncio.sleep(0.01)

    async def text_of_line(self, page, number):
        return await self.first_truthy(page, f"document.querySelectorAll('li')[{number}]?.textContent")


@contextlib.asynccontextmanager
async def browse(devtools):
    async with websockets.connect(devtools, open_timeout=None) as link:
        yield Browser(link)


def start_chromium(test, *flags):
    """Returns the URL of its DevTools."""
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    test.addCleanup(home.cleanup)
    process = subprocess.Popen([*CHROMIUM, *flags, f"--user-data-dir={home.name}/profile", "about:blank"],
                               env={"PATH": os.defpath, "HOME": home.name, "TMPDIR": home.name},
                               stderr=subprocess.PIPE, text=True, start_new_session=True)
    test.addCleanup(process.__exit__, None, None, None)
    test.addCleanup(os.killpg, process.pid, signal.SIGKILL)
    said = ""
    while not (found := re.search(r"DevTools listening on (\S+)", said)):
        said += (line := process.stderr.readline())
        test.assertTrue(line, said)
    return found[1]

"""The chat page in headless Chromium, and its WebSocket against Python's `websockets`."""

import asyncio
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile

from harness import PATIENCE, ExampleTest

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


class WebChat(ExampleTest):
    def setUp(self):
        self.server = self.serve("web_chat", "--threads", 2)

    def start_chromium(self):
        """Returns the URL of its DevTools."""
        home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(home.cleanup)
        process = subprocess.Popen([*CHROMIUM, f"--user-data-dir={home.name}/profile", "about:blank"],
                                   env={"PATH": os.defpath, "HOME": home.name, "TMPDIR": home.name},
                                   stderr=subprocess.PIPE, text=True, start_new_session=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(os.killpg, process.pid, signal.SIGKILL)
        said = ""
        while not (found := re.search(r"DevTools listening on (\S+)", said)):
            said += (line := process.stderr.readline())
            self.assertTrue(line, said)
        return found[1]

    def test_two_pages_show_what_one_types_as_text(self):
        async def chat(devtools):
            async with websockets.connect(devtools, open_timeout=None) as link:
                browser, pages = Browser(link), []
                for _ in range(2):
                    pages.append(await browser.open(f"http://127.0.0.1:{self.server.port}/"))
                    await browser.first_truthy(pages[-1], "document.activeElement?.id == 'line'")
                await browser.call("Input.insertText", pages[1], text="<b>hi</b> é")
                await browser.call("Input.dispatchKeyEvent", pages[1], type="keyDown", key="Enter", text="\r")
                for page in pages:
                    self.assertEqual(await browser.text_of_line(page, 0), "<b>hi</b> é")
                self.assertEqual(self.server.stop(), 0)
                for page in pages:
                    self.assertEqual(await browser.text_of_line(page, 1), "The connection has closed.")

        asyncio.run(asyncio.wait_for(chat(self.start_chromium()), PATIENCE))

    def close_code_after(self, message, **options):
        async def talk():
            async with websockets.connect(f"ws://127.0.0.1:{self.server.port}/ws", **options) as link:
                await link.send(message)
                await link.wait_closed()
            return link.close_code

        return asyncio.run(asyncio.wait_for(talk(), PATIENCE))

    def test_takes_only_short_text(self):
        self.assertEqual(self.close_code_after(b"binary"), 1003)
        self.assertEqual(self.close_code_after("x" * 65537), 1009)

    def test_refuses_the_pages_of_other_sites(self):
        with self.assertRaisesRegex(websockets.InvalidHandshake, "403"):
            self.close_code_after("hello", origin="https://other.test")

"""The chat page in headless Chromium, and its WebSocket against Python's `websockets`."""

import asyncio
import sys

from browser import browse, start_chromium
from harness import PATIENCE, ExampleTest

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's websockets suits any Python.
import websockets  # noqa: E402


class WebChat(ExampleTest):
    def setUp(self):
        self.server = self.serve("web_chat", "--threads", 2)

    def test_two_pages_show_what_one_types_as_text(self):
        async def chat(devtools):
            async with browse(devtools) as browser:
                pages = []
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

        asyncio.run(asyncio.wait_for(chat(start_chromium(self)), PATIENCE))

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

from pathlib import Path

from harness import on_both_transports
from line_test import Line


class Offload(Line):
    name = "offload"

    def test_has_as_many_workers_as_loops(self):
        server = self.serve(self.name, "--threads", 2)
        for _ in range(8):
            self.assert_serves(server)
        names = [path.read_text() for path in Path(f"/proc/{server.process.pid}/task").glob("*/comm")]
        self.assertEqual(len([name for name in names if name.startswith("worker")]), 2, names)


load_tests = on_both_transports(Offload)

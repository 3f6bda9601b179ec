import re
import time

from harness import ExampleTest, run


class Timers(ExampleTest):
    def test_shows_loops_in_turn_then_a_task_then_ticks_that_are_never_early(self):
        start = time.monotonic()
        result = run("timers")
        elapsed = time.monotonic() - start

        self.assertEqual((result.returncode, result.stderr), (0, b""))
        shown = re.fullmatch(r"next loop: (?P<first>demo\S+)\nnext loop: (?P<second>demo\S+)\n"
                             r"next loop: (?P=first)\nnext loop: (?P=second)\n"
                             r"a task ran on (?:(?P=first)|(?P=second))\n"
                             r"tick 1 on (?P<ticker>(?P=first)|(?P=second))\n"
                             + "".join(rf"tick {tick} on (?P=ticker)\n" for tick in range(2, 6)),
                             result.stdout.decode())
        self.assertIsNotNone(shown, result.stdout)
        self.assertNotEqual(shown["first"], shown["second"])
        self.assertGreaterEqual(elapsed, 4 * 0.2)

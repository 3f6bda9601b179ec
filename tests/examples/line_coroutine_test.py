from harness import on_both_transports
from line_test import Line


class LineCoroutine(Line):
    name = "line_coroutine"


load_tests = on_both_transports(LineCoroutine)

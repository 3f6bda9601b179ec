"""What is raced, in groups that `--rows` can name.

"64 × 16" is 64 connections with 16 messages in flight on each.
"""

from . import (client_rows, core_rows, feature_rows, input_rows, latency_rows, relay_rows, scale_rows,
               shape_rows, store_rows, tls_rows, web_rows)
from .method import AnyRow

GROUPS: dict[str, list[AnyRow]] = {
    "targets": core_rows.ROWS + relay_rows.ROWS + tls_rows.ROWS + web_rows.ROWS + store_rows.ROWS,
    "sweep": input_rows.ROWS + shape_rows.ROWS + latency_rows.ROWS + scale_rows.ROWS,
    "features": feature_rows.ROWS,
    "clients": client_rows.ROWS,
}

ROWS = [row for group in GROUPS.values() for row in group]

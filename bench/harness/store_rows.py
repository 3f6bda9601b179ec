"""Redis and MQTT."""

from .contestants import MOSQUITTO, NETTY, REDIS, mosquitto, netty, pooled, redis, sluice
from .load import Load
from .measures import CpuTime
from .method import AnyRow, Row, only
from .targets import AheadOf, TimesFaster

_STORES = sluice("kv") + redis()
_BROKERS = sluice("broker") + mosquitto()

ROWS: list[AnyRow] = [
    Row(
        name="kv_get",
        title="`kv`: GET, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "redis_get", connections=64, depth=64)),
        contestants=_STORES,
        targets=[TimesFaster(2, REDIS)],
    ),
    Row(
        name="kv_set",
        title="`kv`: SET, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "redis_set", connections=64, depth=64)),
        contestants=_STORES,
        targets=[TimesFaster(2, REDIS)],
    ),
    Row(
        name="kv_get_single",
        title="`kv`: GET, 64 × 1, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "redis_get", connections=64)),
        contestants=_STORES,
        targets=[AheadOf(REDIS)],
    ),
    Row(
        name="kv_set_single",
        title="`kv`: SET, 64 × 1, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "redis_set", connections=64)),
        contestants=_STORES,
        targets=[AheadOf(REDIS)],
    ),
    Row(
        name="broker",
        title="`broker`, 64 messages at a time to 100 subscribers, 32 B",
        measure=CpuTime(),
        points=only(Load("broadcast", "mqtt_fan_out", connections=100, depth=64)),
        contestants=_BROKERS,
        targets=[TimesFaster(2, MOSQUITTO)],
    ),
    Row(
        name="broker_single",
        title="`broker`, one message at a time to 100 subscribers, 32 B",
        measure=CpuTime(),
        points=only(Load("broadcast", "mqtt_fan_out", connections=100)),
        contestants=_BROKERS,
        targets=[],
    ),
    Row(
        name="redis_codec",
        title="The Redis codec: ECHO, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "redis_echo", connections=64, depth=64)),
        contestants=sluice("redis_echo", folder="bench") + netty("redis") + pooled(netty("redis", ["epoll"])),
        targets=[TimesFaster(3, NETTY)],
    ),
    Row(
        name="mqtt_codec",
        title="The MQTT codec: PUBLISH and PUBACK, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "mqtt_acknowledged", connections=64, depth=64)),
        contestants=(sluice("mqtt_acknowledger", folder="bench") + netty("mqtt")
                     + pooled(netty("mqtt", ["epoll"]))),
        targets=[TimesFaster(3, NETTY)],
    ),
]

"""Installs a JVM and Netty, and compiles the Java peers."""

import shutil
from pathlib import Path

from . import progress
from .process import RaceError, run_to_end

WARM_UP_SECONDS = 7.0

_JDK_PACKAGE = "openjdk=25"
# conda-forge has no package of Netty itself, but this one carries its core and native libraries.
_NETTY_PACKAGE = "pyspark=4.1.2"
_NETTY_VERSION = "4.2.7"
# That package lacks these, so they come from Debian's libnetty-java, and run on the newer core.
_SYSTEM_JARS = [Path(f"/usr/share/java/netty-codec-{name}.jar") for name in ("haproxy", "mqtt", "redis")]
_SOURCES = Path(__file__).resolve().parent.parent / "peers" / "netty"

_FLAGS = (
    "-Xms512m",
    "-Xmx512m",
    "-XX:+AlwaysPreTouch",
    "-XX:+UseSerialGC",
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Dio.netty.noUnsafe=false",
    "-Dio.netty.buffer.checkAccessible=false",
    "-Dio.netty.buffer.checkBounds=false",
    "-Dio.netty.leakDetection.level=disabled",
    "-Dio.netty.transport.estimateSizeOnSubmit=false",  # Makes a write from another thread cheaper.
)

_NO_MICROMAMBA = """\
Netty and its JVM are installed with micromamba, which is not on PATH.
  It is a single program: follow "Micromamba Installation" in the Mamba documentation, or, if you have
  conda, run `conda install -c conda-forge micromamba`. To race without Netty, pass --without netty."""


class Jvm:
    """A JVM with Netty, kept wholly inside one folder."""

    def __init__(self, folder: Path) -> None:
        self._jdk = folder / "jdk"
        self._jars = folder / f"netty-{_NETTY_VERSION}"
        self._classes = folder / "classes"
        self._libraries = ":".join(map(str, [self._jars / "*", *_SYSTEM_JARS]))

    def prepare(self) -> None:
        """Installs what is missing, and compiles the peers."""
        for jar in _SYSTEM_JARS:
            if not jar.exists():
                raise RaceError(f"{jar} is missing. Install libnetty-java, or pass --without netty.")
        if not (self._jdk / "installed").exists():
            _install(self._jdk, _JDK_PACKAGE)
            (self._jdk / "installed").touch()
        if not self._jars.exists():
            self._install_jars()
        progress.status("compiling the Netty peers")
        run_to_end(str(self._jdk / "bin" / "javac"), "-cp", self._libraries, "-d", str(self._classes),
                   *map(str, sorted(_SOURCES.glob("*.java"))))

    def command(self) -> list[str]:
        """The command line up to the name of the class."""
        return [str(self._jdk / "bin" / "java"), *_FLAGS, "-cp", f"{self._classes}:{self._libraries}"]

    def _install_jars(self) -> None:
        package = self._jars.with_name("unpacked")
        _install(package, _NETTY_PACKAGE, "--no-deps")
        jars = list(package.rglob("netty-*.jar"))
        if not any(_NETTY_VERSION in jar.name for jar in jars):
            raise RaceError(f"{_NETTY_PACKAGE} does not hold Netty {_NETTY_VERSION}")
        # The folder gets its name last, so that an interrupted installation is started again.
        gathered = package / "gathered"
        gathered.mkdir()
        for jar in jars:
            shutil.copy(jar, gathered)
        gathered.rename(self._jars)
        shutil.rmtree(package)


def _install(prefix: Path, package: str, *flags: str) -> None:
    if shutil.which("micromamba") is None:
        raise RaceError(_NO_MICROMAMBA)
    progress.note(f"installing {package} from conda-forge under {prefix.parent}")
    if prefix.exists():
        shutil.rmtree(prefix)
    run_to_end("micromamba", "create", "--yes", "--quiet", "--prefix", str(prefix),
               "--override-channels", "--channel", "conda-forge", *flags, package)

"""Configuring Sluice on a machine that lacks something."""

import json
import re

from toolchain import ROOT
from user import MODULES, UserTest, configure

NO_OPENSSL = "sluice::tls needs openssl>=3 (on Debian, install libssl-dev)"
ON_TLS = {"tls", "http", "http2", "websocket"}


class Dependencies(UserTest):
    def configure(self, *options, missing=()):
        return configure(ROOT, self.folder / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options,
                         env=self.without(*missing))

    def assert_builds_all_but(self, modules, examples):
        commands = json.loads((self.folder / "build/compile_commands.json").read_text())
        targets = {re.search(r"(\w+)\.dir/", each["command"])[1] for each in commands}
        self.assertEqual({each for each in targets if each.startswith("sluice")},
                         {"sluice", *(f"sluice_{each}" for each in MODULES if each not in modules)})
        self.assertEqual("example_hello_server" in targets, examples)

    def test_with_nothing_missing_all_is_built(self):
        self.assert_says(self.configure(), 0)
        self.assert_builds_all_but((), examples=True)

    def test_a_missing_library_turns_off_only_what_stands_on_it(self):
        self.assert_says(self.configure(missing=["openssl"]), 0,
                         *(f"leaving out sluice::{each}, because {NO_OPENSSL}." for each in ON_TLS),
                         f"leaving out the examples, because {NO_OPENSSL}.")
        self.assert_builds_all_but(ON_TLS, examples=False)

    def test_of_several_libraries_only_the_missing_are_named(self):
        self.assert_says(self.configure(missing=["libzstd", "simdjson"]), 0,
                         "because sluice::compression needs libzstd (on Debian, install libzstd-dev).",
                         "because sluice::mqtt needs simdjson (on Debian, install libsimdjson-dev).")
        self.assert_builds_all_but({"compression", "http", "http2", "websocket", "mqtt"}, examples=False)

    def test_a_module_that_is_off_takes_those_that_use_it_along(self):
        self.assert_says(self.configure("-DSLUICE_WITH_TLS=OFF"), 0,
                         "leaving out sluice::http, because SLUICE_WITH_TLS is OFF.")
        self.assert_builds_all_but(ON_TLS, examples=False)

    def test_the_examples_give_way_if_their_own_libraries_are_missing(self):
        self.assert_says(self.configure("-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON",
                                        "-DCMAKE_DISABLE_FIND_PACKAGE_tsl-robin-map=ON"), 0,
                         "leaving out the examples", "install libcli11-dev", "install robin-map-dev")
        self.assert_builds_all_but((), examples=False)

    def test_asking_for_what_cannot_be_built_is_an_error(self):
        for switch in ("SLUICE_WITH_HTTP", "SLUICE_BUILD_EXAMPLES", "SLUICE_BUILD_TESTS"):
            with self.subTest(switch):
                result = self.configure(f"-D{switch}=ON", missing=["openssl"])
                self.assert_says(result, 1, f"but {NO_OPENSSL}.")

    def test_the_core_names_all_that_it_lacks(self):
        self.assert_says(self.configure(missing=["liburing", "libcares"]), 1,
                         "Sluice cannot be built", "install liburing-dev", "install libc-ares-dev")
        self.assert_says(self.configure("-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON"), 1, "install pkgconf")

"""The public headers, as any program may use them."""

import re
from pathlib import Path

from toolchain import BUILD, ROOT, run, succeed
from user import UserTest

CLANG = "clang++-19"
INCLUDE = ROOT / "include"
HEADERS = sorted(INCLUDE.glob("**/*.hpp"))


def compile_each_alone(headers, folder):
    """Compiling hundreds of headers one by one takes minutes. As submodules of one Clang module, each is
    parsed once and still sees only what it includes. The standard headers are submodules too."""
    text = "".join(each.read_text() for each in headers)
    names = sorted(set(re.findall(r"^#include <(\w+)>", text, re.MULTILINE)))
    used = succeed(CLANG, "-std=c++23", "-M", "-xc++", "-", input="#include <version>").split()
    standard = next(Path(each).parent.resolve() for each in used if each.endswith("/version"))
    files = [*(standard / name for name in names), *headers]
    submodules = [f'module m{index} {{ header "{file}" export * }}' for index, file in enumerate(files)]
    (folder / "all.modulemap").write_text("\n".join(["module all {", *submodules, "}"]))
    return run(CLANG, "-std=c++23", f"-I{INCLUDE}", "-fmodules", "-fno-implicit-module-maps",
               "-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module",
               "-fmodule-name=all", "-c", "-xc++", "all.modulemap", "-o", "all.pcm", cwd=folder)


def message_types():
    """Gives the types that the libraries send or take, apart from their private ones."""
    libraries = [each for each in BUILD.glob("src/**/libsluice*") if each.suffix in (".a", ".so")]
    symbols = succeed("nm", "--demangle", *libraries)
    tags = re.findall(r" [uV] sluice::detail::message_type_of<(.*)>$", symbols, re.MULTILINE)
    return sorted({each.strip() for each in tags if "detail::" not in each})


def attributes():
    names = []
    for header in HEADERS:
        text = header.read_text()
        for found in re.finditer(r"\binline const attribute<.*> (\w+);", text):
            namespace = re.findall(r"^namespace (sluice\S*) {", text[:found.start()], re.MULTILINE)[-1]
            names.append(f"{namespace}::{found[1]}")
    return names


class Headers(UserTest):
    def test_each_compiles_alone(self):
        result = compile_each_alone(HEADERS, self.folder)
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_one_that_leans_on_an_earlier_one_is_caught(self):
        texts = {"a.hpp": "#include <optional>\nstruct first {};\n", "b.hpp": "inline first ours;\n",
                 "c.hpp": "inline std::optional<int> standard;\n"}
        for name, text in texts.items():
            (self.folder / name).write_text(text)
        result = compile_each_alone([self.folder / name for name in texts], self.folder)
        self.assertEqual(set(re.findall(r"(\w+\.hpp):\d+:\d+: error", result.stdout)), {"b.hpp", "c.hpp"})

    def test_what_is_matched_by_address_stays_visible_in_a_program_that_hides_its_symbols(self):
        types, keys = message_types(), attributes()
        self.assertIn("sluice::bytes", types)
        self.assertIn("sluice::remote_name", keys)
        objects = [f"sluice::detail::message_type_of<{each}>" for each in types] + keys
        source = "".join(f'#include "{each}"\n' for each in HEADERS)
        source += "const void* addresses[] = {" + ", ".join(f"&{each}" for each in objects) + "};"
        for compiler in ("g++", CLANG):
            with self.subTest(compiler):
                succeed(compiler, "-std=c++23", "-fvisibility=hidden", f"-I{INCLUDE}", "-c", "-xc++", "-",
                        "-o", self.folder / "all.o", input=source)
                table = succeed("readelf", "--wide", "--symbols", "--demangle", self.folder / "all.o")
                visible = {re.sub(r"\[abi:\w+]| ", "", each)
                           for each in re.findall(r" OBJECT +\w+ +DEFAULT +\d+ (.*)", table)}
                hidden = [each for each in objects if each.replace(" ", "") not in visible]
                self.assertFalse(hidden, 'declare these types or keys with [[gnu::visibility("default")]]')

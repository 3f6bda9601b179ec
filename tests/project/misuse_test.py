"""A mistake in a handler does not compile, and the first error says what is wrong."""

import unittest

from toolchain import check_syntax

PROGRAM = """
#include <sluice/channel/pipeline.hpp>
using namespace sluice;
struct mine : {bases} {{ {members} }};
void build(pipeline& p) {{ p.add(mine()); }}
"""


class Misuse(unittest.TestCase):
    def assert_refused(self, bases, members, message):
        result = check_syntax(PROGRAM.format(bases=bases, members=members))
        errors = [line for line in result.stdout.splitlines() if " error: " in line]
        self.assertTrue(errors, "it compiled")
        self.assertRegex(errors[0], message)

    def test_the_right_way_compiles(self):
        result = check_syntax(PROGRAM.format(bases="reader<int, char>, writer<chain>", members="""
            void on_active(context&) override {}
            void on_read(context&, int) override {}
            void on_read(context&, char) override {}
            void on_write(context&, chain) override {}"""))
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_a_misspelt_callback(self):
        self.assert_refused("reader<int>",
                            "void on_read(context&, int) override {} void on_activ(context&) override {}",
                            "marked 'override'")

    def test_a_writer_of_strings(self):
        self.assert_refused("writer<std::string>", "void on_write(context&, std::string) override {}",
                            "derive from writer<chain>")

    def test_two_reader_bases(self):
        self.assert_refused("reader<int>, reader<char>",
                            "void on_read(context&, int) override {}"
                            "void on_read(context&, char) override {}",
                            "derive from one reader<A, B>, not from two")

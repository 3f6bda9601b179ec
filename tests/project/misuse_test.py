"""A likely mistake does not compile, and its few errors begin with one that says what to do."""

import re
import unittest

from toolchain import CXX, check_syntax, compile_program

PROGRAM = """
#include <sluice/channel/pipeline.hpp>
using namespace sluice;
{definition};
void build(pipeline& p) {{ {building}; }}
"""
READS_INT = "void on_read(context&, int) override {}"
INCLUDED_FROM = re.compile(r"(In file included| +) from ")
MOST_ERRORS = 3
MOST_LINES = 70 if "clang" in CXX else 25  # Clang quotes the source for each step of an instantiation.


def handler(members, bases="reader<int>", kind="struct"):
    definition = f"{kind} mine : {bases} {{ public: {members} }}"
    return PROGRAM.format(definition=definition, building="p.add(mine())")


def reading(body):
    return handler(f"void on_read(context& ctx, bytes input) override {{ {body}; }}", "reader<bytes>")


def adding(expression):
    return PROGRAM.format(definition="struct mine : handler {}", building=f"p.add({expression})")


class Misuse(unittest.TestCase):
    def assert_refused(self, program, message):
        output = [line for line in check_syntax(program).stdout.splitlines() if not INCLUDED_FROM.match(line)]
        errors = [line for line in output if " error: " in line]
        self.assertTrue(errors, "it compiled")
        self.assertRegex(errors[0], message)
        self.assertLessEqual(len(errors), MOST_ERRORS, "\n".join(errors))
        self.assertLessEqual(len(output), MOST_LINES, "\n".join(output))

    def test_the_right_way_compiles(self):
        result = check_syntax(handler(READS_INT + """
            void on_active(context&) noexcept override {}
            void on_error(context&, const error&) override {}
            void on_read(context& ctx, bytes input) override { ctx.write("text"); ctx.pass(input.share()); }
            void on_write(context&, chain) override {}""", "reader<int, bytes>, writer<chain>"))
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_a_misspelt_hook(self):
        self.assert_refused(handler(READS_INT + "void on_activ(context&) override {}"), "marked 'override'")

    def test_a_hook_with_other_parameters_and_no_override(self):
        self.assert_refused(handler(READS_INT + "void on_active() {}"),
                            r"on_active\(sluice::context&\) override")
        self.assert_refused(handler(READS_INT + "void on_error(context&, error) {}"), "const sluice::error&")

    def test_a_private_base(self):
        self.assert_refused(handler(READS_INT, kind="class"), "derive publicly")

    def test_two_reader_bases(self):
        program = handler(READS_INT + "void on_read(context&, char) override {}", "reader<int>, reader<char>")
        self.assert_refused(program, "derive from one reader<A, B>, not from two")

    def test_a_writer_of_strings(self):
        program = handler("void on_write(context&, std::string) override {}", "writer<std::string>")
        self.assert_refused(program, "derive from writer<chain>")

    def test_a_function_that_takes_a_plain_reference(self):
        self.assert_refused(adding("[](context&, bytes&) {}"), "as T, T&& or const T&")

    def test_a_reader_of_views(self):
        self.assert_refused(adding("[](context&, std::string_view) {}"), "input comes as sluice::bytes")

    def test_a_function_that_names_no_type_and_a_raw_pointer(self):
        for added in ("[](context&, auto) {}", "new mine"):
            self.assert_refused(adding(added), "smart pointer .* names its Message type")

    def test_writing_bytes_without_a_move(self):
        self.assert_refused(reading("ctx.write(input)"), "use std::move, or share")

    def test_passing_a_view_on(self):
        self.assert_refused(reading("ctx.pass(input.view())"), "must own its text")

    def test_writing_an_array_without_its_length(self):
        self.assert_refused(reading("char header[4] = {0, 0, 0, 1}; ctx.write(header)"),
                            "how much of the array")

    def test_an_older_standard(self):
        output = compile_program("#include <sluice/sluice.hpp>", "-std=c++20", "-E", "-o/dev/null").stdout
        self.assertIn("compile with -std=c++23", output)

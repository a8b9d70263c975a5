// Compatibility scenarios for building, testing and debugging C and C++.
#include "compatibility/scenario.h"

namespace cordon::test {
namespace {

const ScenarioGroup native_scenarios(
    "Native",
    {
        {.name = "CMakeAndCTest",
         .title = "CMake with CTest",
         .setup_script = R"sh(echo 'int main() { return 0; }' > a.c
           printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(a C)' 'enable_testing()' \
             'add_executable(a a.c)' 'add_test(NAME runs COMMAND a)' > CMakeLists.txt)sh",
         .script =
             "cmake -B build >&2; cmake --build build >&2; ctest --test-dir build | grep 'tests passed'"},
        {.name = "ParallelMake",
         .title = "`make -j`, recursively",
         .setup_script =
             R"sh(mkdir lib; for n in 1 2 3 4 5 6; do echo "int f$n() { return $n; }" > lib/$n.c; done
           printf 'lib.a: 1.o 2.o 3.o 4.o 5.o 6.o\n\tar rc $@ $^\n' > lib/Makefile
           printf 'a:\n\t$(MAKE) -C lib\n\tcc -o a a.c lib/lib.a\n' > Makefile
           echo 'int f6(); int main() { __builtin_printf("%d\n", f6()); }' > a.c)sh",
         .script = "make -sj4 2>&1; ./a"},
        {.name = "Ccache",
         .title = "ccache, with hits from the host's cache",
         .setup_script = "echo 'int a;' > a.c; echo 'int b;' > b.c; ccache cc -c a.c; rm a.o",
         .script = "for name in a b b; do ccache cc -c $name.c; done\n"
                   "ccache --print-stats | awk '/_cache_hit/ { hits += $2 } END { print hits }'",
         .unchanged_paths = {"~/.cache/ccache"}},
        {.name = "Gdb",
         .title = "gdb",
         .setup_script =
             "echo 'int twice(int n) { return 2 * n; } int main() { return twice(21) - 42; }' > a.c; "
             "gcc -g a.c",
         .script =
             R"sh(gdb -q -batch -ex 'break twice' -ex run -ex 'print n' -ex 'set var n = 22' -ex continue a.out |
           grep -oE '^\$1 = 21|exited with code 02' | xargs | grep '21 exited')sh"},
        {.name = "Strace",
         .title = "strace",
         .script = "strace -f -o trace mkdir directory; grep -c 'mkdir.*directory.* = 0' trace"},
        {.name = "Valgrind",
         .title = "valgrind",
         .is_extended = true,
         .setup_script = "echo 'int main() { return !__builtin_malloc(24); }' > a.c; gcc -g a.c",
         .script = "valgrind --leak-check=full ./a.out 2>&1 | grep -o 'definitely lost: 24 bytes'"},
        {.name = "Sanitizers",
         .title = "AddressSanitizer and LeakSanitizer",
         .setup_script = R"sh(echo '#include <stdlib.h>
           int main(int argc, char** argv) { char* p = malloc(4); p[argc * 2] = 0; p = 0; return 0; }' > a.c)sh",
         .script = R"sh(gcc -g -fsanitize=address a.c; ./a.out 2>&1 | grep -o 'detected memory leaks'
           ./a.out more 2>&1 | grep -o 'heap-buffer-overflow .*a.c:2')sh"},
    });

}  // namespace
}  // namespace cordon::test

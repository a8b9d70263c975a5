// Scripts shared by tests and benchmarks.
#pragma once

namespace cordon::test {

// Real tools that modify files while they receive SIGCHLD and timer signals. Requires an empty project.
inline constexpr const char* kSignalHeavyWorkload = R"(set -e
printf 'all: $(addprefix made/,$(shell seq 100))\nmade/%%:\n\t@mkdir -p made; echo $* > $@\n' > Makefile
make -j16; ls made | wc -l
dash -ec 'for i in $(seq 300); do true & echo $i > dash$i; done; wait'
python3 -c 'import signal as s; s.signal(s.SIGALRM, lambda *_: 0); s.setitimer(0, .001, .001)
for i in range(3000): open("python", "w").close()
s.setitimer(0, 0)'
node -e 'for (let i = 0; i < 3000; i++) {
  if (i % 50 == 0) child_process.spawn("true");
  fs.mkdirSync("d"); fs.rmdirSync("d")
}'
git init -q; git add .; git commit -qm all; git clone -q --no-local . copy; git -C copy gc -q
ls copy | wc -l)";

}  // namespace cordon::test

#!/usr/bin/env bash
# Unpacks the archive elsewhere, and uses it as one who has nothing else of ours would:
#   check.sh [ARCHIVE]
set -euo pipefail
archive=${1:+$(realpath -- "$1")}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
root=$PWD
.ci/packages.sh g++=g++ cmake=cmake make=make strace=strace protoc=protobuf-compiler \
  /usr/include/google/protobuf=libprotobuf-dev /usr/include/gmock=libgmock-dev \
  /usr/include/glog=libgoogle-glog-dev /usr/include/oneapi/tbb=libtbb-dev /usr/include/llvm-c=llvm-dev
cache=$(tools/env/provision.sh cache)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Runs a program with no variables, and fails if it so much as looks for a file of the build's.
isolated() {
  env -i "$(command -v strace)" --follow-forks --seccomp-bpf --trace=%file --output="$work/trace" "$@"
  grep -qF "$prefix/lib/assay/libs/" "$work/trace" || fail "the trace shows none of our libraries"
  ! grep -F -e "\"$cache/" -e "\"$root/" "$work/trace" || fail "$1 looked outside the archive"
}

quietly() { "$@" >"$work/log" 2>&1 || { cat "$work/log" && fail "$*"; }; }

[[ -n $archive ]] || archive=$(tools/package/package "$work")
prefix="$work/some where/assay 1"
mkdir -p "$prefix"
tar --extract --file "$archive" --directory "$prefix" --strip-components=1
ln -s "$prefix/bin/assay" "$work/link"
cd "$work"

echo "-- the files"
[[ $(basename "$archive") == "$(./link --version | tr ' ' -)-linux-x86_64.tar.gz" ]] ||
  fail "the archive is not named after its version"
! grep -rlF "$cache" "$prefix" || fail "those files name the build's folders"
while read -r header; do
  name=$(sed -E 's#^(platform(/graph|/extension|/kit)?|plugins)/##' <<<"$header")
  cmp "$root/$header" "$prefix/include/assay/$name" || fail "a public header is missing"
  echo "#include \"assay/$name\""
done < <(git -C "$root" grep -l -E '^(//|/\*) Public:' -- '*.h' ':!tests') >headers.cc
exported=$(nm --dynamic --defined-only "$prefix"/lib/libassay.so.*)
! grep -v -e '5assay.*@@ASSAY_' -e ' A ASSAY_' <<<"$exported" || fail "libassay exports those too"

echo "-- each native backend"
for backend in reference llvm_cpu onnxruntime ascend; do
  isolated ./link run onnx:node --filter='test_conv_with_strides_padding__*' --backends="$backend" \
    --out="$backend"
  [[ $(grep -o '"status":"[a-z]*"' "$backend/results.jsonl" | sort -u) == '"status":"pass"' ]] ||
    fail "$backend did not pass"
done

echo "-- the README's triage"
./link triage "$prefix/share/doc/assay/tests/cases/bugs/pad_maxpool_negative_buried" \
  --backends=onnxruntime --out=triage | grep 'blame: *Pad_Fusion'

echo "-- a CMake project with the system's compiler and libraries"
cp -r "$root/tests/install/project" "their project"
cp -r "$root/examples" headers.cc "their project"
quietly cmake -S "their project" -B "their build" -DCMAKE_PREFIX_PATH="$prefix" \
  -DCMAKE_C_COMPILER=/usr/bin/gcc -DCMAKE_CXX_COMPILER=/usr/bin/g++ -Werror=dev
quietly cmake --build "their build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
isolated "$(command -v ctest)" --test-dir "their build" --output-on-failure --no-tests=error

echo "-- the C++ tutorial"
mkdir tutorial
cp "$prefix/share/doc/assay/examples/plugin/toy_backend.cc" tutorial
sed -n '/^...text$/,/^...$/{/^`/!p}' "$root/docs/tutorial-cpp.md" >tutorial/CMakeLists.txt
build_tutorial() {
  quietly cmake -S tutorial -B tutorial/build -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_C_COMPILER=/usr/bin/gcc -DCMAKE_CXX_COMPILER=/usr/bin/g++
  quietly cmake --build tutorial/build
}
build_tutorial
./link fuzz --plugins=tutorial/build/toy.so --backends=toy --opt=0,1 --ops=Abs,Neg \
  --dtypes=float32 --cases=20 --out=toy >/dev/null || true
cp -r toy/findings/*/reduced tutorial/signs
! ctest --test-dir tutorial/build >/dev/null 2>&1 || fail "the tutorial's test misses the bug"
sed -i 's/inner->second.op != node.op/node.op == "Abs"/' tutorial/toy_backend.cc
build_tutorial
quietly ctest --test-dir tutorial/build --no-tests=error

echo "-- the wheel"
"$root/tests/python/check.sh" "$(dirname "$archive")"/assay-*.whl

echo "-- a plugin that was built before the archive moved"
mv "$prefix" "$work/moved"
prefix=$work/moved
isolated moved/bin/assay run onnx:node --filter='test_relu__*' --backends=relu \
  --plugins="their build/relu.so" --out=relu

echo "-- the projects of assay new"
"$root/tests/scaffold/check.sh" "$prefix"

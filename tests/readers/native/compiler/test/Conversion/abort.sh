echo "triton-opt: Layout.cpp:7: int rank(): Assertion \`rank > 0' failed." >&2
kill -ABRT $$

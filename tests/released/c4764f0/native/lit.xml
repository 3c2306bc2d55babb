<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="3.17">
<testsuite name="TRITON" tests="12" failures="8" skipped="1" time="3.46">
<testcase classname="TRITON.Conversion" name="aborts.mlir" time="0.04">
  <failure><![CDATA[Exit Code: 2

Command Output (stdout):
--
# RUN: at line 1
sh -c "echo \"triton-opt: Layout.cpp:7: int rank(): Assertion \\`rank > 0' failed.\" >&2; kill -ABRT $$" | FileCheck /w/test/Conversion/aborts.mlir
# executed command: sh -c 'echo "triton-opt: Layout.cpp:7: int rank(): Assertion \`rank > 0'"'"' failed." >&2; kill -ABRT $$'
# .---command stderr------------
# | triton-opt: Layout.cpp:7: int rank(): Assertion `rank > 0' failed.
# `-----------------------------
# error: command failed with exit status: -6
# executed command: FileCheck /w/test/Conversion/aborts.mlir
# .---command stderr------------
# | FileCheck error: '<stdin>' is empty.
# | FileCheck command line:  FileCheck /w/test/Conversion/aborts.mlir
# `-----------------------------
# error: command failed with exit status: 2

--
]]></failure>
</testcase>
<testcase classname="TRITON.Conversion" name="dpas.mlir" time="0.06">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
echo "tt.dot %a" | FileCheck /w/test/Conversion/dpas.mlir
# executed command: echo 'tt.dot %a'
# note: command had no output on stdout or stderr
# executed command: FileCheck /w/test/Conversion/dpas.mlir
# .---command stderr------------
# | /w/test/Conversion/dpas.mlir:2:11: error: CHECK: expected string not found in input
# | // CHECK: ttig.dpas
# |           ^
# | <stdin>:1:1: note: scanning from here
# | tt.dot %a
# | ^
# | 
# | Input file: <stdin>
# | Check file: /w/test/Conversion/dpas.mlir
# | 
# | -dump-input=help explains the following input dump.
# | 
# | Input was:
# | <<<<<<
# |          1: tt.dot %a 
# | check:2     X~~~~~~~~~ error: no match found
# | >>>>>>
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="TRITON.Conversion/v1_2" name="c++ load.mlir" time="0.16">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
true
# executed command: true
# note: command had no output on stdout or stderr
# RUN: at line 2
echo "tt.load %a" | FileCheck /w/test/Conversion/v1.2/c++ load.mlir
# executed command: echo 'tt.load %a'
# .---command stdout------------
# | tt.load %a
# `-----------------------------
# executed command: FileCheck /w/test/Conversion/v1.2/c++ load.mlir
# .---command stderr------------
# | FileCheck: Too many positional arguments specified!
# | Can specify at most 1 positional arguments: See: FileCheck --help
# `-----------------------------
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="TRITON.TRITON" name="flaky.mlir" time="0.06"/>
<testcase classname="TRITON.TRITON" name="hangs.mlir" time="3.07">
  <failure><![CDATA[Exit Code: -9
Timeout: Reached timeout of 3 seconds

Command Output (stdout):
--
# RUN: at line 2
sleep 60
# executed command: sleep 60
# note: command had no output on stdout or stderr
# error: command failed with exit status: -9
# error: command reached timeout: True

--
]]></failure>
</testcase>
<testcase classname="TRITON.TRITON" name="passes.mlir" time="0.02"/>
<testcase classname="TRITON.TRITON" name="silent.mlir" time="0.01">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
false
# executed command: false
# note: command had no output on stdout or stderr
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="TRITON.TRITON" name="unbuilt.mlir" time="0.01">
  <failure><![CDATA[Exit Code: 127

Command Output (stdout):
--
# RUN: at line 1
triton-absent /w/test/unbuilt.mlir
# executed command: triton-absent /w/test/unbuilt.mlir
# .---command stderr------------
# | 'triton-absent': command not found
# `-----------------------------
# error: command failed with exit status: 127

--
]]></failure>
</testcase>
<testcase classname="TRITON.TRITON" name="unresolved.mlir" time="0.00">
  <failure><![CDATA[Test has no 'RUN:' line]]></failure>
</testcase>
<testcase classname="TRITON.TRITON" name="unsupported.mlir" time="0.01">
  <skipped message="Missing required feature(s): card"/>
</testcase>
<testcase classname="TRITON.TRITON" name="xfail.mlir" time="0.01"/>
<testcase classname="TRITON.TRITON" name="xpass.mlir" time="0.01">
  <failure><![CDATA[Exit Code: 0

Command Output (stdout):
--
# RUN: at line 2
true
# executed command: true
# note: command had no output on stdout or stderr

--
]]></failure>
</testcase>
</testsuite>
<testsuite name="TRITON-Unit" tests="14" failures="7" skipped="1" time="0.00">
<testcase classname="TRITON-Unit._/DpasTests/Card" name="Copies" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Cast/0" name="IsNarrow" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Cast/1" name="IsNarrow" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Cast/1.IsNarrow
--
units.cpp:58
Expected equality of these values:
  sizeof(TypeParam)
    Which is: 8
  4u
    Which is: 4
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Open" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Dpas.Open
--
units.cpp:18
Failed
cannot open the cache
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Passes" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Skips" time="0.00">
  <skipped message="User interrupt"/>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Throws" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Dpas.Throws
--
unknown file
C++ exception with description "level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)" thrown in the test body.
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Twice" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Dpas.Twice
--
units.cpp:21
Value of: 1 > 2
  Actual: false
Expected: true
units.cpp:22
Expected: (3) < (2), actual: 3 vs 2
rows
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Dpas" name="Width" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Dpas.Width
--
units.cpp:14
Expected equality of these values:
  lanes
    Which is: 4
  8
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Process" name="Ends" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Process" name="Repeats" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Sizes/Tile" name="Fits/0" time="0.00"/>
<testcase classname="TRITON-Unit._/DpasTests/Sizes/Tile" name="Fits/1" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Sizes/Tile.Fits/1
--
units.cpp:52
Expected: (GetParam()) <= (16), actual: 32 vs 16
]]></failure>
</testcase>
<testcase classname="TRITON-Unit._/DpasTests/Sizes/Tile" name="Fits/2" time="0.00">
  <failure><![CDATA[Script:
--
/w/test/Unit/./DpasTests --gtest_filter=Sizes/Tile.Fits/2
--
units.cpp:52
Expected: (GetParam()) <= (16), actual: 64 vs 16
]]></failure>
</testcase>
</testsuite>
</testsuites>

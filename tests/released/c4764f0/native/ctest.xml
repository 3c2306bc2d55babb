<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="14"
	failures="9"
	disabled="1"
	skipped="3"
	hostname=""
	time="0"
	timestamp="2026-12-25T16:13:43"
	>
	<testcase name="layout" classname="layout" time="0.00360402" status="run">
		<system-out>fine
</system-out>
	</testcase>
	<testcase name="layout.wide" classname="layout.wide" time="0.00306034" status="fail">
		<failure message=""/>
		<system-out>reading the tile
error: wrong layout for tile
</system-out>
	</testcase>
	<testcase name="c++ (a|b) [1]" classname="c++ (a|b) [1]" time="0.0102413" status="fail">
		<failure message=""/>
		<system-out>UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
</system-out>
	</testcase>
	<testcase name="silent" classname="silent" time="0.0087788" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="segv" classname="segv" time="0.00785724" status="fail">
		<failure message=""/>
		<system-out>loading
</system-out>
	</testcase>
	<testcase name="hangs" classname="hangs" time="0.307841" status="fail">
		<failure message=""/>
		<system-out>waiting
</system-out>
	</testcase>
	<testcase name="unbuilt" classname="unbuilt" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: /w/build/unbuilt</system-out>
	</testcase>
	<testcase name="skips" classname="skips" time="0.00291889" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="disabled" classname="disabled" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="prints" classname="prints" time="0.006145" status="fail">
		<failure message="Required regular expression not found. Regex=[done
]"/>
		<system-out>nothing
</system-out>
	</testcase>
	<testcase name="needs_card" classname="needs_card" time="0" status="notrun">
		<skipped message="Fixture dependency failed"/>
		<system-out>Failed test dependencies: silent</system-out>
	</testcase>
	<testcase name="units" classname="units" time="0.00673587" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
[==========] Running 14 tests from 6 test suites.
[----------] Global test environment set-up.
[----------] 6 tests from Dpas
[ RUN      ] Dpas.Passes
no end of line[       OK ] Dpas.Passes (0 ms)
[ RUN      ] Dpas.Width
units.cpp:14: Failure
Expected equality of these values:
  lanes
    Which is: 4
  8
[  FAILED  ] Dpas.Width (0 ms)
[ RUN      ] Dpas.Open
opening
units.cpp:18: Failure
Failed
cannot open the cache
[  FAILED  ] Dpas.Open (0 ms)
[ RUN      ] Dpas.Twice
units.cpp:21: Failure
Value of: 1 &gt; 2
  Actual: false
Expected: true
units.cpp:22: Failure
Expected: (3) &lt; (2), actual: 3 vs 2
rows
[  FAILED  ] Dpas.Twice (0 ms)
[ RUN      ] Dpas.Throws
unknown file: Failure
C++ exception with description "level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)" thrown in the test body.
[  FAILED  ] Dpas.Throws (0 ms)
[ RUN      ] Dpas.Skips
units.cpp:28: Skipped
no card
[  SKIPPED ] Dpas.Skips (0 ms)
[ DISABLED ] Dpas.DISABLED_Later
[----------] 6 tests from Dpas (0 ms total)

[----------] 2 tests from Process
[ RUN      ] Process.Ends
[       OK ] Process.Ends (0 ms)
[ RUN      ] Process.Repeats
[       OK ] Process.Repeats (0 ms)
[----------] 2 tests from Process (0 ms total)

[----------] 1 test from Card
[ RUN      ] Card.Copies
[       OK ] Card.Copies (0 ms)
[----------] 1 test from Card (0 ms total)

[----------] 1 test from Cast/0, where TypeParam = float
[ RUN      ] Cast/0.IsNarrow
[       OK ] Cast/0.IsNarrow (0 ms)
[----------] 1 test from Cast/0 (0 ms total)

[----------] 1 test from Cast/1, where TypeParam = double
[ RUN      ] Cast/1.IsNarrow
units.cpp:58: Failure
Expected equality of these values:
  sizeof(TypeParam)
    Which is: 8
  4u
    Which is: 4
[  FAILED  ] Cast/1.IsNarrow, where TypeParam = double (0 ms)
[----------] 1 test from Cast/1 (0 ms total)

[----------] 3 tests from Sizes/Tile
[ RUN      ] Sizes/Tile.Fits/0
[       OK ] Sizes/Tile.Fits/0 (0 ms)
[ RUN      ] Sizes/Tile.Fits/1
units.cpp:52: Failure
Expected: (GetParam()) &lt;= (16), actual: 32 vs 16
[  FAILED  ] Sizes/Tile.Fits/1, where GetParam() = 32 (0 ms)
[ RUN      ] Sizes/Tile.Fits/2
units.cpp:52: Failure
Expected: (GetParam()) &lt;= (16), actual: 64 vs 16
[  FAILED  ] Sizes/Tile.Fits/2, where GetParam() = 64 (0 ms)
[----------] 3 tests from Sizes/Tile (0 ms total)

[----------] Global test environment tear-down
[==========] 14 tests from 6 test suites ran. (0 ms total)
[  PASSED  ] 6 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Dpas.Skips
[  FAILED  ] 7 tests, listed below:
[  FAILED  ] Dpas.Width
[  FAILED  ] Dpas.Open
[  FAILED  ] Dpas.Twice
[  FAILED  ] Dpas.Throws
[  FAILED  ] Cast/1.IsNarrow, where TypeParam = double
[  FAILED  ] Sizes/Tile.Fits/1, where GetParam() = 32
[  FAILED  ] Sizes/Tile.Fits/2, where GetParam() = 64

 7 FAILED TESTS
  YOU HAVE 1 DISABLED TEST

</system-out>
	</testcase>
	<testcase name="Dpas.Width" classname="Dpas.Width" time="0.0166073" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Dpas.Width
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Dpas
[ RUN      ] Dpas.Width
units.cpp:14: Failure
Expected equality of these values:
  lanes
    Which is: 4
  8
[  FAILED  ] Dpas.Width (0 ms)
[----------] 1 test from Dpas (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Dpas.Width

 1 FAILED TEST
</system-out>
	</testcase>
	<testcase name="Process.Ends" classname="Process.Ends" time="0.0214316" status="fail">
		<failure message=""/>
		<system-out>Running main() from ./googletest/src/gtest_main.cc
Note: Google Test filter = Process.Ends
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Process
[ RUN      ] Process.Ends
units: Layout.cpp:7: int rank(): Assertion `rank &gt; 0' failed.
</system-out>
	</testcase>
</testsuite>

<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="15" failures="7" disabled="1" errors="0" time="0" timestamp="2026-12-25T16:13:43.472" name="AllTests">
  <testsuite name="Dpas" tests="7" failures="4" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-25T16:13:43.476">
    <testcase name="Passes" file="units.cpp" line="11" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.476" classname="Dpas" />
    <testcase name="Width" file="units.cpp" line="12" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.476" classname="Dpas">
      <failure message="units.cpp:14&#x0A;Expected equality of these values:&#x0A;  lanes&#x0A;    Which is: 4&#x0A;  8" type=""><![CDATA[units.cpp:14
Expected equality of these values:
  lanes
    Which is: 4
  8]]></failure>
    </testcase>
    <testcase name="Open" file="units.cpp" line="16" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.476" classname="Dpas">
      <failure message="units.cpp:18&#x0A;Failed&#x0A;cannot open the cache" type=""><![CDATA[units.cpp:18
Failed
cannot open the cache]]></failure>
    </testcase>
    <testcase name="Twice" file="units.cpp" line="20" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.476" classname="Dpas">
      <failure message="units.cpp:21&#x0A;Value of: 1 &gt; 2&#x0A;  Actual: false&#x0A;Expected: true" type=""><![CDATA[units.cpp:21
Value of: 1 > 2
  Actual: false
Expected: true]]></failure>
      <failure message="units.cpp:22&#x0A;Expected: (3) &lt; (2), actual: 3 vs 2&#x0A;rows" type=""><![CDATA[units.cpp:22
Expected: (3) < (2), actual: 3 vs 2
rows]]></failure>
    </testcase>
    <testcase name="Throws" file="units.cpp" line="24" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.476" classname="Dpas">
      <failure message="unknown file&#x0A;C++ exception with description &quot;level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)&quot; thrown in the test body." type=""><![CDATA[unknown file
C++ exception with description "level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)" thrown in the test body.]]></failure>
    </testcase>
    <testcase name="Skips" file="units.cpp" line="28" status="run" result="skipped" time="0" timestamp="2026-12-25T16:13:43.477" classname="Dpas">
      <skipped message="units.cpp:28&#x0A;no card"><![CDATA[units.cpp:28
no card]]></skipped>
    </testcase>
    <testcase name="DISABLED_Later" file="units.cpp" line="29" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Dpas" />
  </testsuite>
  <testsuite name="Process" tests="2" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T16:13:43.477">
    <testcase name="Ends" file="units.cpp" line="31" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Process" />
    <testcase name="Repeats" file="units.cpp" line="41" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Process" />
  </testsuite>
  <testsuite name="Card" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T16:13:43.477">
    <testcase name="Copies" file="units.cpp" line="49" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Card" />
  </testsuite>
  <testsuite name="Cast/0" tests="1" failures="0" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T16:13:43.477">
    <testcase name="IsNarrow" type_param="float" file="units.cpp" line="58" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Cast/0" />
  </testsuite>
  <testsuite name="Cast/1" tests="1" failures="1" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T16:13:43.477">
    <testcase name="IsNarrow" type_param="double" file="units.cpp" line="58" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Cast/1">
      <failure message="units.cpp:58&#x0A;Expected equality of these values:&#x0A;  sizeof(TypeParam)&#x0A;    Which is: 8&#x0A;  4u&#x0A;    Which is: 4" type=""><![CDATA[units.cpp:58
Expected equality of these values:
  sizeof(TypeParam)
    Which is: 8
  4u
    Which is: 4]]></failure>
    </testcase>
  </testsuite>
  <testsuite name="Sizes/Tile" tests="3" failures="2" disabled="0" skipped="0" errors="0" time="0" timestamp="2026-12-25T16:13:43.477">
    <testcase name="Fits/0" value_param="16" file="units.cpp" line="52" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Sizes/Tile" />
    <testcase name="Fits/1" value_param="32" file="units.cpp" line="52" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Sizes/Tile">
      <failure message="units.cpp:52&#x0A;Expected: (GetParam()) &lt;= (16), actual: 32 vs 16" type=""><![CDATA[units.cpp:52
Expected: (GetParam()) <= (16), actual: 32 vs 16]]></failure>
    </testcase>
    <testcase name="Fits/2" value_param="64" file="units.cpp" line="52" status="run" result="completed" time="0" timestamp="2026-12-25T16:13:43.477" classname="Sizes/Tile">
      <failure message="units.cpp:52&#x0A;Expected: (GetParam()) &lt;= (16), actual: 64 vs 16" type=""><![CDATA[units.cpp:52
Expected: (GetParam()) <= (16), actual: 64 vs 16]]></failure>
    </testcase>
  </testsuite>
</testsuites>

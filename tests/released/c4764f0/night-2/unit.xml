<testsuites><testsuite name="pytest" timestamp="2026-01-02T01:00:00">
<testcase classname="tests.test_a" name="test_dot[128]"><failure message="triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 98304, Hardware limit: 65536.">triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 98304, Hardware limit: 65536.</failure></testcase>
<testcase classname="tests.test_a" name="test_exp"><failure message="AssertionError: Tensor-likes are not close!&#10;&#10;Mismatched elements: 1 / 10 (10.0%)&#10;Greatest absolute difference: 0.00012 at index (0,) (up to 1e-05 allowed)&#10;Greatest relative difference: 1.6e-05 at index (0,) (up to 1.3e-06 allowed)">AssertionError: Tensor-likes are not close!

Mismatched elements: 1 / 10 (10.0%)
Greatest absolute difference: 0.00012 at index (0,) (up to 1e-05 allowed)
Greatest relative difference: 1.6e-05 at index (0,) (up to 1.3e-06 allowed)</failure></testcase>
<testcase classname="tests.test_a" name="test_key"><failure message="ValueError: beta is wrong">ValueError: beta is wrong</failure></testcase>
<testcase classname="tests.test_a" name="test_sum"><failure message="AssertionError">AssertionError</failure></testcase>
<testcase classname="tests.test_a" name="test_tile"><failure message="RuntimeError: tile 3 is offline">RuntimeError: tile 3 is offline</failure></testcase>
<testcase classname="tests.test_a" name="test_ok[0]"></testcase></testsuite></testsuites>

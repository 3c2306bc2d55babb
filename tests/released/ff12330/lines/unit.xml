<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="8" skipped="0" tests="9" time="0.385" timestamp="2027-01-01T00:13:48.829762+00:00" hostname="host"><testcase classname="test_tiles" name="test_matmul" time="0.001"><failure message="IndexError: list index out of range">def test_matmul():
&gt;       tiles.last_tile([1])

test_tiles.py:13: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

tiles = [1]

    def last_tile(tiles):
&gt;       return tiles[len(tiles)]
               ^^^^^^^^^^^^^^^^^
E       IndexError: list index out of range

tiles.py:2: IndexError</failure></testcase><testcase classname="test_tiles" name="test_conv" time="0.000"><failure message="IndexError: list index out of range">def test_conv():
&gt;       tiles.last_tile([1, 2])

test_tiles.py:17: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

tiles = [1, 2]

    def last_tile(tiles):
&gt;       return tiles[len(tiles)]
               ^^^^^^^^^^^^^^^^^
E       IndexError: list index out of range

tiles.py:2: IndexError</failure></testcase><testcase classname="test_tiles" name="test_quantize" time="0.000"><failure message="RuntimeError: the layout was refused">def test_quantize():
&gt;       tiles.unpack(3)

test_tiles.py:21: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

word = 3

    def unpack(word):
&gt;       raise RuntimeError("the layout was refused")
E       RuntimeError: the layout was refused

tiles.py:6: RuntimeError</failure></testcase><testcase classname="test_tiles" name="test_graph" time="0.000"><failure message="RuntimeError: the layout was refused">def test_graph():
&gt;       tiles.schedule([])

test_tiles.py:25: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

queue = []

    def schedule(queue):
&gt;       raise RuntimeError("the layout was refused")
E       RuntimeError: the layout was refused

tiles.py:10: RuntimeError</failure></testcase><testcase classname="test_tiles" name="test_split" time="0.000"><failure message="AssertionError">def test_split():
&gt;       tiles.split(3)

test_tiles.py:29: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

size = 3

    def split(size):
&gt;       assert size % 2 == 0
               ^^^^^^^^^^^^^
E       AssertionError

tiles.py:14: AssertionError</failure></testcase><testcase classname="test_tiles" name="test_view" time="0.000"><failure message="RuntimeError: shape '[2, 3]' is invalid for input of size 5">def test_view():
&gt;       tiles.reshape(5)

test_tiles.py:33: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

size = 5

    def reshape(size):
&gt;       raise RuntimeError(f"shape '[2, 3]' is invalid for input of size {size}")
E       RuntimeError: shape '[2, 3]' is invalid for input of size 5

tiles.py:18: RuntimeError</failure></testcase><testcase classname="test_tiles" name="test_same" time="0.000"><failure message="AssertionError">def test_same():
&gt;       checks.assert_same(1.5, 2.5)

test_tiles.py:37: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

one = 1.5, other = 2.5

    def assert_same(one, other):
&gt;       assert one == other
               ^^^^^^^^^^^^
E       AssertionError

checks.py:2: AssertionError</failure></testcase><testcase classname="test_tiles" name="test_ready" time="0.000"><failure message="AssertionError">def test_ready():
&gt;       checks.assert_ready(False)

test_tiles.py:41: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

is_ready = False

    def assert_ready(is_ready):
        if not is_ready:
&gt;           raise AssertionError
E           AssertionError

checks.py:7: AssertionError</failure></testcase><testcase classname="test_tiles" name="test_queue" time="0.001"><error message="failed on setup with &quot;AssertionError: assert 2 == 3&#10; +  where 2 = len('ab')&quot;">@pytest.fixture
    def queue():
&gt;       assert len("ab") == 3
E       AssertionError: assert 2 == 3
E        +  where 2 = len('ab')

test_tiles.py:9: AssertionError</error></testcase></testsuite></testsuites>
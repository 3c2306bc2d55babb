<?xml version="1.0" encoding="utf-8"?>
<testsuites name="xputriage" tests="11" failures="5" errors="1" skipped="1">
<testsuite name="unit" tests="11" failures="5" errors="1" skipped="1" timestamp="2026-12-31T22:35:53.002015+00:00"><properties><property name="xputriage" value="0.1.0"/><property name="device" value="B580"/><property name="xputriage.os" value="linux"/><property name="version.python" value="3.11.7"/><property name="version.commit" value="bbb2222"/><property name="xputriage.stale" value="cases.txt:8: unit,test_ops,test_fixed (passes)"/></properties>
<testcase name="test_abort" classname="test_ops" time="0.0"><properties><property name="xputriage.id" value="test_ops.py::test_abort"/><property name="xputriage.status" value="new"/><property name="xputriage.cause" value="abort-2dff31c7"/><property name="xputriage.category" value="crash"/><property name="xputriage.title" value="The process aborted in `test_abort`"/><property name="xputriage.evidence" value="Fatal Python error: Aborted"/><property name="xputriage.history" value="First seen in this run. Last good: run 1 (2026-12-31, aaa1111). No versions to compare."/><property name="xputriage.reproduce" value="python -m pytest test_ops.py::test_abort"/></properties><error message="the process died while running this test">the process died while running this test</error><system-err>Fatal Python error: Aborted

Current thread 0x00007f17cbdeab80 (most recent call first):
  File "/ci/repo/test_ops.py", line 21 in test_abort
  File "/opt/venv/lib/python3.11/site-packages/_pytest/python.py", line 187 in pytest_pyfunc_call
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_execution.py", line 147 in _multicall
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_manager.py", line 183 in _hookexec
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_caller.py", line 197 in __call__
  File "/opt/venv/lib/python3.11/site-packages/_pytest/python.py", line 1798 in runtest
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 184 in pytest_runtest_call
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_execution.py", line 147 in _multicall
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_manager.py", line 183 in _hookexec
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_caller.py", line 197 in __call__
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 250 in &lt;lambda&gt;
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 361 in from_call
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 249 in call_and_report
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 139 in runtestprotocol
  File "/opt/venv/lib/python3.11/site-packages/_pytest/runner.py", line 118 in pytest_runtest_protocol
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_execution.py", line 147 in _multicall
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_manager.py", line 183 in _hookexec
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_caller.py", line 197 in __call__
  File "/opt/venv/lib/python3.11/site-packages/_pytest/main.py", line 411 in pytest_runtestloop
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_execution.py", line 147 in _multicall
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_manager.py", line 183 in _hookexec
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_caller.py", line 197 in __call__
  File "/opt/venv/lib/python3.11/site-packages/_pytest/main.py", line 387 in _main
  File "/opt/venv/lib/python3.11/site-packages/_pytest/main.py", line 333 in wrap_session
  File "/opt/venv/lib/python3.11/site-packages/_pytest/main.py", line 380 in pytest_cmdline_main
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_execution.py", line 147 in _multicall
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_manager.py", line 183 in _hookexec
  File "/opt/venv/lib/python3.11/site-packages/pluggy/_caller.py", line 197 in __call__
  File "/opt/venv/lib/python3.11/site-packages/_pytest/config/__init__.py", line 262 in _main
  File "/opt/venv/lib/python3.11/site-packages/_pytest/config/__init__.py", line 286 in _console_main
  File "/opt/venv/lib/python3.11/site-packages/pytest/__main__.py", line 9 in &lt;module&gt;
  File "&lt;frozen runpy&gt;", line 88 in _run_code
  File "&lt;frozen runpy&gt;", line 198 in _run_module_as_main</system-err></testcase>
<testcase name="test_key" classname="test_ops" time="0.00017606300002626085"><properties><property name="xputriage.id" value="test_ops.py::test_key"/><property name="xputriage.status" value="changed"/><property name="xputriage.cause" value="unknown-526ddb71f9"/><property name="xputriage.category" value="other"/><property name="xputriage.title" value="KeyError: 'head_dim'"/><property name="xputriage.evidence" value="KeyError: 'head_dim'"/><property name="xputriage.reason" value="listed in cases.txt:12 for unknown-903e22b4b6, but with another error"/><property name="xputriage.history" value="First seen in this run. No earlier run shows its tests passing."/><property name="xputriage.reproduce" value="python -m pytest test_ops.py::test_key"/></properties><failure message="KeyError: 'head_dim'">def test_key():
&gt;       raise KeyError("rope_theta" if NIGHT == "1" else "head_dim")
E       KeyError: 'head_dim'

test_ops.py:15: KeyError</failure></testcase>
<testcase name="test_dot[128]" classname="test_ops" time="0.00022272199998951692"><properties><property name="xputriage.id" value="test_ops.py::test_dot[128]"/><property name="xputriage.status" value="known"/><property name="xputriage.cause" value="triton-shared-memory-2e1535e6"/><property name="xputriage.category" value="resource-limit"/><property name="xputriage.title" value="Kernel needs 128 KiB or 256 KiB of shared memory; the device has 64 KiB"/><property name="xputriage.evidence" value="RuntimeError: out of resource: shared memory, Required: 262144, Hardware limit: 65536. Reducing block sizes or `num_stages` may help."/><property name="xputriage.reason" value="listed with this cause in cases.txt:3"/><property name="xputriage.history" value="Already there in run 1 (2026-12-31, aaa1111), the oldest on record."/><property name="xputriage.reproduce" value="python -m pytest 'test_ops.py::test_dot[128]'"/><property name="xputriage.fact.required" value="262144"/><property name="xputriage.fact.limit" value="65536"/></properties><failure message="RuntimeError: out of resource: shared memory, Required: 262144, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.">size = 128

    @pytest.mark.parametrize("size", [16, 32, 64, 128])
    def test_dot(size):
        if size &gt; 32:
&gt;           raise RuntimeError(f"out of resource: shared memory, Required: {size * 2048}, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.")
E           RuntimeError: out of resource: shared memory, Required: 262144, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.

test_ops.py:11: RuntimeError</failure></testcase>
<testcase name="test_dot[64]" classname="test_ops" time="0.0001866689999587834"><properties><property name="xputriage.id" value="test_ops.py::test_dot[64]"/><property name="xputriage.status" value="known"/><property name="xputriage.cause" value="triton-shared-memory-2e1535e6"/><property name="xputriage.category" value="resource-limit"/><property name="xputriage.title" value="Kernel needs 128 KiB or 256 KiB of shared memory; the device has 64 KiB"/><property name="xputriage.evidence" value="RuntimeError: out of resource: shared memory, Required: 131072, Hardware limit: 65536. Reducing block sizes or `num_stages` may help."/><property name="xputriage.reason" value="listed with this cause in cases.txt:4"/><property name="xputriage.history" value="Already there in run 1 (2026-12-31, aaa1111), the oldest on record."/><property name="xputriage.reproduce" value="python -m pytest 'test_ops.py::test_dot[64]'"/><property name="xputriage.fact.required" value="131072"/><property name="xputriage.fact.limit" value="65536"/></properties><failure message="RuntimeError: out of resource: shared memory, Required: 131072, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.">size = 64

    @pytest.mark.parametrize("size", [16, 32, 64, 128])
    def test_dot(size):
        if size &gt; 32:
&gt;           raise RuntimeError(f"out of resource: shared memory, Required: {size * 2048}, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.")
E           RuntimeError: out of resource: shared memory, Required: 131072, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.

test_ops.py:11: RuntimeError</failure></testcase>
<testcase name="test_two_errors" classname="test_ops" time="0.0007165490001170838"><properties><property name="xputriage.id" value="test_ops.py::test_two_errors"/><property name="xputriage.status" value="known"/><property name="xputriage.cause" value="unknown-1e5c828508"/><property name="xputriage.category" value="other"/><property name="xputriage.title" value="`test_two_errors` fails at `assert {&quot;a&quot;: 1}[&quot;a&quot;] == 2`"/><property name="xputriage.evidence" value="assert 1 == 2"/><property name="xputriage.reason" value="listed with this cause in cases.txt:6"/><property name="xputriage.history" value="Already there in run 1 (2026-12-31, aaa1111), the oldest on record."/><property name="xputriage.reproduce" value="python -m pytest test_ops.py::test_two_errors"/></properties><failure message="assert 1 == 2">leaky = None

    def test_two_errors(leaky):
&gt;       assert {"a": 1}["a"] == 2
E       assert 1 == 2

test_ops.py:13: AssertionError</failure><failure message="OSError: the queue was not released">OSError: the queue was not released</failure></testcase>
<testcase name="test_child" classname="test_ops" time="0.07011248599997089"><properties><property name="xputriage.id" value="test_ops.py::test_child"/><property name="xputriage.status" value="known"/><property name="xputriage.cause" value="unknown-8e6d32ae4c"/><property name="xputriage.category" value="other"/><property name="xputriage.title" value="ValueError: bad tile"/><property name="xputriage.evidence" value="ValueError: bad tile"/><property name="xputriage.reason" value="listed with this cause in cases.txt:10"/><property name="xputriage.history" value="Already there in run 1 (2026-12-31, aaa1111), the oldest on record."/><property name="xputriage.reproduce" value="python -m pytest test_ops.py::test_child"/></properties><failure message="ValueError: bad tile&#10;subprocess.CalledProcessError: Command '['/opt/venv/bin/python', '-c', &quot;raise ValueError('bad tile')&quot;]' returned non-zero exit status 1.">def test_child():
&gt;       subprocess.run([sys.executable, "-c", "raise ValueError('bad tile')"], check=True)

test_ops.py:17: 
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ 

input = None, capture_output = False, timeout = None, check = True
popenargs = (['/opt/venv/bin/python', '-c', "raise ValueError('bad tile')"],)
kwargs = {}

    def run(*popenargs,
            input=None, capture_output=False, timeout=None, check=False, **kwargs):
        """Run command with arguments and return a CompletedProcess instance.
    
        The returned instance will have attributes args, returncode, stdout and
        stderr. By default, stdout and stderr are not captured, and those attributes
        will be None. Pass stdout=PIPE and/or stderr=PIPE in order to capture them,
        or pass capture_output=True to capture both.
    
        If check is True and the exit code was non-zero, it raises a
        CalledProcessError. The CalledProcessError object will have the return code
        in the returncode attribute, and output &amp; stderr attributes if those streams
        were captured.
    
        If timeout is given, and the process takes too long, a TimeoutExpired
        exception will be raised.
    
        There is an optional argument "input", allowing you to
        pass bytes or a string to the subprocess's stdin.  If you use this argument
        you may not also use the Popen constructor's "stdin" argument, as
        it will be used internally.
    
        By default, all communication is in bytes, and therefore any "input" should
        be bytes, and the stdout and stderr will be bytes. If in text mode, any
        "input" should be a string, and stdout and stderr will be strings decoded
        according to locale encoding, or by "encoding" if set. Text mode is
        triggered by setting any of text, encoding, errors or universal_newlines.
    
        The other arguments are the same as for the Popen constructor.
        """
        if input is not None:
            if kwargs.get('stdin') is not None:
                raise ValueError('stdin and input arguments may not both be used.')
            kwargs['stdin'] = PIPE
    
        if capture_output:
            if kwargs.get('stdout') is not None or kwargs.get('stderr') is not None:
                raise ValueError('stdout and stderr arguments may not be used '
                                 'with capture_output.')
            kwargs['stdout'] = PIPE
            kwargs['stderr'] = PIPE
    
        with Popen(*popenargs, **kwargs) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=timeout)
            except TimeoutExpired as exc:
                process.kill()
                if _mswindows:
                    # Windows accumulates the output in a single blocking
                    # read() call run on child threads, with the timeout
                    # being done in a join() on those threads.  communicate()
                    # _after_ kill() is required to collect that and add it
                    # to the exception.
                    exc.stdout, exc.stderr = process.communicate()
                else:
                    # POSIX _communicate already populated the output so
                    # far into the TimeoutExpired exception.
                    process.wait()
                raise
            except:  # Including KeyboardInterrupt, communicate handled that.
                process.kill()
                # We don't call process.wait() as .__exit__ does that for us.
                raise
            retcode = process.poll()
            if check and retcode:
&gt;               raise CalledProcessError(retcode, process.args,
                                         output=stdout, stderr=stderr)
E               subprocess.CalledProcessError: Command '['/opt/venv/bin/python', '-c', "raise ValueError('bad tile')"]' returned non-zero exit status 1.

/usr/lib/python3.11/subprocess.py:571: CalledProcessError</failure><system-err>Traceback (most recent call last):
  File "&lt;string&gt;", line 1, in &lt;module&gt;
ValueError: bad tile</system-err></testcase>
<testcase name="test_dot[16]" classname="test_ops"/>
<testcase name="test_dot[32]" classname="test_ops"/>
<testcase name="test_fixed" classname="test_ops"><properties><property name="xputriage.status" value="fixed"/></properties></testcase>
<testcase name="test_skip" classname="test_ops"><skipped type="pytest.skip"/></testcase>
<testcase name="test_ok" classname="test_ops"/>
</testsuite>
</testsuites>

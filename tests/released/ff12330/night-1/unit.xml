<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="6" skipped="1" tests="12" time="0.361" timestamp="2026-12-31T22:35:50.065994+00:00" hostname="runner"><testcase classname="test_ops" name="test_dot[16]" time="0.004"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_dot[32]" time="0.001"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_dot[64]" time="0.001"><failure message="RuntimeError: out of resource: shared memory, Required: 131072, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.">size = 64

    @pytest.mark.parametrize("size", [16, 32, 64, 128])
    def test_dot(size):
        if size &gt; 32:
&gt;           raise RuntimeError(f"out of resource: shared memory, Required: {size * 2048}, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.")
E           RuntimeError: out of resource: shared memory, Required: 131072, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.

test_ops.py:11: RuntimeError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_dot[128]" time="0.001"><failure message="RuntimeError: out of resource: shared memory, Required: 262144, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.">size = 128

    @pytest.mark.parametrize("size", [16, 32, 64, 128])
    def test_dot(size):
        if size &gt; 32:
&gt;           raise RuntimeError(f"out of resource: shared memory, Required: {size * 2048}, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.")
E           RuntimeError: out of resource: shared memory, Required: 262144, Hardware limit: 65536. Reducing block sizes or `num_stages` may help.

test_ops.py:11: RuntimeError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_two_errors" time="0.001"><failure message="assert 1 == 2">leaky = None

    def test_two_errors(leaky):
&gt;       assert {"a": 1}["a"] == 2
E       assert 1 == 2

test_ops.py:13: AssertionError</failure></testcase><testcase classname="test_ops" name="test_two_errors" time="0.000"><error message="failed on teardown with &quot;OSError: the queue was not released&quot;">@pytest.fixture
    def leaky():
        yield
&gt;       raise OSError("the queue was not released")
E       OSError: the queue was not released

test_ops.py:7: OSError</error><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_key" time="0.001"><failure message="KeyError: 'rope_theta'">def test_key():
&gt;       raise KeyError("rope_theta" if NIGHT == "1" else "head_dim")
E       KeyError: 'rope_theta'

test_ops.py:15: KeyError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_child" time="0.052"><failure message="subprocess.CalledProcessError: Command '['/opt/venv/bin/python', '-c', &quot;raise ValueError('bad tile')&quot;]' returned non-zero exit status 1.">def test_child():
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

/usr/lib/python3.11/subprocess.py:571: CalledProcessError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------
Traceback (most recent call last):
  File "&lt;string&gt;", line 1, in &lt;module&gt;
ValueError: bad tile

</system-err></testcase><testcase classname="test_ops" name="test_fixed" time="0.001"><failure message="AssertionError: assert '1' == '2'&#10;  &#10;  - 2&#10;  + 1">def test_fixed():
&gt;       assert NIGHT == "2"
E       AssertionError: assert '1' == '2'
E         
E         - 2
E         + 1

test_ops.py:19: AssertionError</failure><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_abort" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_skip" time="0.000"><skipped type="pytest.skip" message="no fp64">/ci/repo/test_ops.py:22: no fp64</skipped><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase><testcase classname="test_ops" name="test_ok" time="0.000"><system-out>--------------------------------- Captured Log ---------------------------------

--------------------------------- Captured Out ---------------------------------

</system-out><system-err>--------------------------------- Captured Err ---------------------------------

</system-err></testcase></testsuite></testsuites>
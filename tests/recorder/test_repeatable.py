"""Which variables and options a command may repeat."""

import shlex

import pytest

from xputriage.recorder.repeatable import is_repeatable_option, is_repeatable_variable

SETTINGS = """
    XPU_KERNEL_TEST_SCOPE=mini DEVICE=xpu DTYPE=torch.bfloat16 TZ=UTC PYTHONHASHSEED=0 MAX_TOKENS=64
    ONEAPI_DEVICE_SELECTOR=level_zero:gpu ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE CUDA_VISIBLE_DEVICES=
    IGC_EnableDPEmulation=1 NEOReadDebugKeys=1 SYCL_CACHE_PERSISTENT=1 TRITON_INTERPRET=1
    TORCHINDUCTOR_FX_GRAPH_CACHE=0 PYTORCH_ALLOC_CONF=expandable_segments:True
    MODEL_PATH=../models/a DATA_DIR=data/small MODEL=meta-llama/Llama-3.1-8B
    UR_L0_USE_IMMEDIATE_COMMANDLISTS=0
"""
NO_SETTINGS = """
    TORCH_EXTENSIONS_DIR=a SSLKEYLOGFILE=a PKG_CONFIG_PATH=a MY_X=scripts/run
    LD_PRELOAD=a LD_LIBRARY_PATH=lib PATH=bin Path=bin PYTHONSTARTUP=a PYTHONHOME=a PYTHONPATH=a
    ENV=a PYTHONBREAKPOINT=a PYTHONINSPECT=1 PYTEST_PLUGINS=a PYTEST_ADDOPTS=a BASH_ENV=a HOME=a
    TMPDIR=a CC=halt CXX=halt CUDAHOSTCXX=halt TRITON_PTXAS_PATH=a TRITON_CACHE_MANAGER=a:B
    TRITON_CACHE_DIR=1 LLVM_PASS_PLUGIN_PATH=a OCL_ICD_FILENAMES=a ZE_ENABLE_ALT_DRIVERS=a
    UR_ADAPTERS_FORCE_LOAD=a VLLM_PLUGINS=a DJANGO_SETTINGS_MODULE=a GIT_SSH=a PERL5OPT=a EDITOR=a
    IGC_ShaderDumpEnable=1 TORCH_LOGS_OUT=a TORCH_TRACE=a MY_X=a.so MY_X=os.system MY_X=/etc/a
    MY_X=../../a MY_X=a:/b MY_X=C:\\a MY_X=~/a MY_X=.git/config MY_X=$(a) MY_X=-Mevil MY_X=*** a;b=1
    MASTER_ADDR=10.0.0.1 HF_TOKEN=short DB_PASSWORD=1 LICENCE=q8Zk3LmP0vXw7RtY5nB2
    MY_ID=123e4567-e89b-12d3-a456-42661417a000 CI=true GITHUB_RUN_ID=5 ZE_AFFINITY_MASK=3
    ONEAPI_DEVICE_SELECTOR=level_zero:1 NUM_SHARDS=4 PROCESSOR_ARCHITECTURE=AMD64
"""
OPTIONS = """
    --device xpu | --device=xpu | --runslow | --timeout 600 | --timeout_method=thread | --sizes 1 2
    | --group-size=128 | --dist-backend xccl | --import-mode=importlib | --config ../cfg/a.yaml
    | -c ../ci.ini | -p no:randomly | -W error::DeprecationWarning | -o xfail_strict=true
    | --constructors=pandas,polars[lazy]
"""
NO_OPTIONS = """
    --workdir=src |
    test_b.py | @args | -k a | -m a | -n 2 | -x | -pevil | -p ../a | -p no:junitxml | -c /tmp/a.ini
    | -c ../../a.ini | --config-file=a | -o addopts=-pevil | -o cache_dir=a
    | --override-ini=log_file=a | -W error::evil.Warning | --basetemp=a | --basetemp | --junit-xml=a
    | --log-file=a | --debug | --pdbcls=a:B | --tx popen | --pastebin=all | --cov | --html=a
    | --output-dir=a | --report-log=a | --rootdir=/ | --device --basetemp=a | --api-key=short
    | --device=*** | --shard-id=1 | --sc=a | --use-main-module | --reruns=2 | --skip-from-file=a.txt
    | --snapshot-update | --pyargs
"""


@pytest.mark.parametrize("setting", SETTINGS.split() + NO_SETTINGS.split())
def test_variables(setting):
    name, _, value = setting.partition("=")
    assert is_repeatable_variable(name, value, "tests") == (setting in SETTINGS.split())


@pytest.mark.parametrize("option", OPTIONS.split("|") + NO_OPTIONS.split("|"), ids=str.strip)
def test_options(option):
    assert is_repeatable_option(shlex.split(option), "tests") == (option in OPTIONS.split("|"))


def test_every_option_of_pytest_and_its_plugins_is_dropped_but_these(pytestconfig):
    names = pytestconfig._parser.optparser._option_string_actions
    kept = {name for name in names if is_repeatable_option([name, "1"], "")}
    assert kept <= {
        *("-c", "-W", "--assert", "--import-mode", "--rootdir", "--confcutdir", "--noconftest"),
        *("--runxfail", "--hypothesis-profile", "--hypothesis-seed"),
        *(name for name in names if name.startswith(("--doctest", "--strict", "--timeout"))),
    }

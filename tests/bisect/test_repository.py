"""A search keeps what is in a checkout and in no commit, or refuses before it touches anything."""

import os
import signal
import subprocess
import sys

import pytest

from xputriage.bisect.repository import Repository
from xputriage.errors import XputriageError

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")]

# Each repository has an old commit and a new one. `top` holds `lib`, which holds `deep`.
SETUP = """
for name in deep lib top; do
    git init -q -b main $name; cd $name
    mkdir was_folder docs; ln -s same was_link
    for file in same source was_file was_folder/a docs/a 'é "odd"'; do echo old > "$file"; done
    if [ $inner ]; then
        git submodule -q add ../$inner $inner; git -C $inner checkout -q HEAD~
        git config -f .gitmodules submodule.$inner.ignore all; git add -f $inner
    fi
    git add .; git commit -qm old
    git rm -qr was_* é*; echo new | tee source docs/a now_file
    printf 'was_*\\nbuild\\n' > .gitignore
    if [ $inner ]; then git -C $inner checkout -q main; git add -f $inner; fi
    git add .; git commit -qm new
    cd ..; inner=$name
done
cd top; git submodule -q update --init --recursive; git -C lib checkout -q --detach
"""
BUILD = "git submodule -q update --init --recursive; echo built >> source"
REFRESH = "git update-index -q --refresh"
SIDE = "git checkout -qb side HEAD~; echo side > source; git commit -qam side; git checkout -q -; "
# What is left of a conflict once it is settled in our favour shows in no `git status --porcelain`.
OURS = " || git checkout -q HEAD -- ."
STATE = """
show='git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -vs; git stash list'
show="$show; git status | sed '/HEAD detached/d'"
eval "$show"; git submodule foreach --recursive "$show"
"""


def sh(folder, script):
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("template")
    settings = "[user]\nname=CI\nemail=ci@example.com\n[protocol.file]\nallow=always\n"
    (folder / "config").write_text(settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(folder / "config"))
        patch.setenv("GIT_OPTIONAL_LOCKS", "0")
        sh(folder, f"inner=; {SETUP}")
        yield folder / "top"


@pytest.fixture
def top(template, tmp_path):
    sh(tmp_path, f"cp -a '{template}' top")
    sh(tmp_path / "top", f"{REFRESH}; git submodule foreach --recursive {REFRESH}")
    return tmp_path / "top"


def read_state(top):
    files = {}
    for path in top.rglob("*"):
        if path.is_symlink():
            files[path] = path.readlink()
        elif path.is_file() and ".git" not in path.parts:
            files[path] = path.read_bytes()
    return files, sh(top, STATE)


def search(top, build=BUILD):
    repository = Repository(top)
    repository.recover()
    commits = sh(top, "git rev-list --max-count=2 main --").split()
    with repository.borrow(commits):
        for commit in commits:
            repository.check_out(commit)
            sh(top, build)


REFUSED = [
    ("echo mine > was_file", "was_file"),
    ("echo mine > was_folder", "was_folder"),
    ("echo mine > was_link", "was_link"),
    ("echo mine > 'é \"odd\"'", 'é "odd"'),
    ("mkdir -p was_file/a; echo mine > was_file/a/b", "was_file/a/b"),
    ("mkdir was_folder; echo mine > was_folder/a", "was_folder/a"),
    ("ln -s docs was_folder", "was_folder"),
    ("ln -s nowhere was_file", "was_file"),
    ("git init -q was_file", "was_file/"),
    ("git worktree add -q --detach was_folder", "was_folder/"),
    ("git config core.ignoreCase true; echo mine > WAS_FILE", "WAS_FILE"),
    ("echo mine > same", "same"),
    ("echo mine > same; git add same; echo old > same", "same"),
    ("echo mine > added; git add -N added", "added"),
    ("git update-index --assume-unchanged same; echo mine > same", "--no-assume-unchanged same"),
    ("git update-index --assume-unchanged same; rm same", "--no-assume-unchanged same"),
    ("git update-index --assume-unchanged source", "--no-assume-unchanged source"),
    ("git update-index --skip-worktree same; echo mine > same", "--no-skip-worktree same"),
    ("git sparse-checkout set other; mkdir docs; echo mine > docs/a", "docs/a"),
    (SIDE + "git merge -q -s ours --no-commit side", "git merge --abort"),
    (SIDE + "git cherry-pick side" + OURS, "git cherry-pick --abort"),
    (SIDE + "git revert side" + OURS, "git revert --abort"),
    (SIDE + "git format-patch -1 --stdout side | git am || true", "git am --abort"),
    (SIDE + "git rebase --apply side" + OURS, "git rebase --abort"),
    ("git rebase --exec false HEAD~ || true", "git rebase --abort"),
    ("git bisect start", "git bisect reset"),
]


@pytest.mark.parametrize("where", [".", "lib/deep"])
@pytest.mark.parametrize(("work", "named"), REFUSED)
def test_work_that_would_be_lost_is_refused(top, where, work, named):
    sh(top / where, work)
    before = read_state(top), sh(top, "git reflog")
    with pytest.raises(XputriageError) as raised:
        search(top)
    assert str(raised.value).startswith(f"{top / where}: ")
    assert named in str(raised.value)
    assert (read_state(top), sh(top, "git reflog")) == before


@pytest.mark.parametrize(
    "work",
    [
        "git -C lib checkout -q HEAD~; git add -f lib",
        "mv lib ../elsewhere; ln -s ../elsewhere lib",
        # The older commit has a plain folder where the submodule is.
        "git update-index --force-remove lib; git update-index --add --cacheinfo "
        "100644,$(git rev-parse :same),lib/same; git commit -qm vendored; "
        "git read-tree HEAD~; git commit -qm submodule",
    ],
)
def test_a_submodule_that_would_be_lost_is_refused(top, work):
    sh(top, work)
    with pytest.raises(XputriageError, match=r" lib\b"):
        search(top)


KEPT = [
    "mkdir build was_folder; echo mine | tee build/a.o was_folder/b notes docs/notes",
    "git update-index --assume-unchanged same",
    "git update-index --skip-worktree same",
    "git sparse-checkout set other",
    "git sparse-checkout set --sparse-index other",
    "git checkout -qb mine; git tag mine HEAD~",
    "git checkout -q --detach; echo mine > same; git commit -qam 'on no branch'",
    "git checkout -q HEAD~",
    "echo mine > same; git stash -q",
]


@pytest.mark.parametrize("where", [".", "lib", "lib/deep"])
@pytest.mark.parametrize("work", KEPT)
def test_other_work_is_kept(top, where, work):
    sh(top / where, work)
    before = read_state(top)
    search(top)
    assert read_state(top) == before


def test_a_file_that_no_commit_changes_is_not_written(top):
    files = top / "same", top / "lib/same"
    for file in files:
        os.utime(file, (1, 1))
    search(top)
    assert [file.stat().st_mtime for file in files] == [1, 1]


def test_submodules_follow_where_git_is_set_so(top):
    sh(top, "git config submodule.recurse true; git -C lib checkout -qb mine")
    before = read_state(top)
    search(top, "cmp source lib/deep/source")
    assert read_state(top) == before


def test_a_submodule_that_the_build_clones_or_removes_ends_at_its_commit(top):
    before = read_state(top)
    search(top, "git submodule -q deinit -f lib")
    assert read_state(top) == before
    sh(top, "git submodule -q deinit -f lib")
    search(top)
    assert read_state(top)[0] == before[0]


def test_a_submodule_that_was_renamed_keeps_its_files(top):
    sh(top, "git -C lib checkout -q HEAD~; git add -f lib; git commit -qm older")
    sh(top, "git -C lib checkout -q main; git -C lib submodule -q update; git add -f lib")
    sh(top, "git mv lib moved; git commit -qm renamed; echo mine > moved/was_file")
    files, _ = read_state(top)
    for _ in range(2):
        search(top, "git submodule -q update --init --force")
        assert files.items() <= read_state(top)[0].items()
        assert sh(top / "moved", "git rev-parse --show-toplevel").strip() == str(top / "moved")
        assert not sh(top / "moved", "git status --porcelain")


def test_a_submodule_may_lack_a_commit(top):
    link = f"git update-index --cacheinfo 160000,{'1' * 40},lib"
    sh(top, f"{link}; git commit -qm absent; git read-tree HEAD~; git commit -qm back")
    before = read_state(top)
    search(top, "true")
    assert read_state(top) == before


def test_a_linked_worktree_has_its_own_state_and_a_subfolder_stands_for_the_whole(top):
    linked = top.with_name("linked")
    sh(top, "git worktree add -qb mine ../linked; git bisect start; echo mine > was_file")
    before = read_state(top), read_state(linked)
    search(linked / "docs", "true")
    assert (read_state(top), read_state(linked)) == before
    sh(linked, "echo mine > was_file")
    with pytest.raises(XputriageError, match="was_file"):
        search(linked / "docs")


def test_a_checkout_that_cannot_return_says_how_and_returns_later(top):
    before = read_state(top)
    with pytest.raises(XputriageError, match=r"now_file.*git checkout main"):
        search(top, f"{BUILD}; test -e now_file || echo mine > now_file")
    assert (top / "now_file").read_text() == "mine\n"
    (top / "now_file").unlink()
    Repository(top).recover()
    assert read_state(top) == before


def search_in_a_process(top, build):
    script = f"""
import os, pathlib, signal, sys
from {__name__} import search
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
os.environ["SEARCH"] = str(os.getpid())
search(pathlib.Path({str(top)!r}), {build!r})
"""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run([sys.executable, "-c", script], env=environment, check=False).returncode


@pytest.mark.parametrize("content", ["old", "new"], ids=["leaving", "returning"])
@pytest.mark.parametrize(("name", "status"), [("INT", -signal.SIGINT), ("TERM", 143)])
def test_a_signal_in_the_middle_of_a_checkout_waits_for_it(top, content, name, status):
    stop = f"kill -{name} $SEARCH; sleep 0.5"
    smudge = f"read line; if [ $line = {content} ]; then {stop}; fi; echo $line"
    sh(top, f"git config filter.stop.smudge '{smudge}'; git -C lib checkout -qb mine")
    sh(top, "echo 'docs/a filter=stop' > .git/info/attributes; git update-index --refresh")
    before = read_state(top)
    assert search_in_a_process(top, BUILD) == status
    assert read_state(top) == before
    assert not (top / ".git/index.lock").exists()


def test_after_a_kill_submodules_return_too_unless_there_is_new_work(top):
    sh(top, "git -C lib checkout -qb mine; git -C lib/deep commit -q --allow-empty -m mine")
    before = read_state(top)
    build = "git submodule -q update --recursive; test -e now_file || kill -KILL $SEARCH"
    assert search_in_a_process(top, build) == -signal.SIGKILL
    sh(top, "echo now_file > .git/info/exclude; echo mine > now_file")
    with pytest.raises(XputriageError, match="now_file"):
        Repository(top).recover()
    (top / "now_file").unlink()
    Repository(top).recover()
    assert read_state(top) == before

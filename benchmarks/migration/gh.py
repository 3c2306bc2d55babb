"""Stands in for the `gh` commands of torch-xpu-ops' bot: `gh.py RUN_FOLDER COMMAND...`."""

import json
import shutil
import sys
from fnmatch import fnmatchcase
from pathlib import Path


def main(folder: Path, words: list[str]) -> int:
    state = json.loads((folder / "pull.json").read_bytes())

    def option(name: str) -> str:
        return words[words.index(name) + 1]

    match words[:2]:
        case ["pr", "view"]:
            print(
                json.dumps({"headRefOid": "0" * 40, "files": [{"path": p} for p in state["files"]]})
            )
        case ["pr", "diff"]:
            print("".join(f"+++ b/{path}\n+# changed\n" for path in state["files"]))
        case ["run", "list"]:
            print(json.dumps([{"databaseId": state["run"], "status": "completed"}]))
        case ["run", "view"]:
            print(state[option("-q").removeprefix(".")])
        case ["run", "download"]:
            artifacts = (folder / "artifacts").iterdir()
            found = [each for each in artifacts if fnmatchcase(each.name, option("--pattern"))]
            for each in found:
                shutil.copytree(each, Path(option("--dir"), each.name))
            return int(not found)
        case _:
            print(f"There is no stand-in for gh {' '.join(words[:2])}.", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))

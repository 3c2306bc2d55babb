"""Puts the parsed copies of the built-in YAML into the wheel: see xputriage/util/packaged.py."""

import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LOAD_ALL = """
import sys
sys.path.insert(0, sys.argv[1])

import xputriage.projects.facts
from xputriage.model.platform import Platform
from xputriage.projects.conventions import load_projects
from xputriage.rules import load_rules

Platform("any device").key
load_projects()
load_rules(trust_pack=True)
"""


class ParseYamlHook(BuildHookInterface):
    def initialize(self, version, build_data):
        subprocess.run([sys.executable, "-B", "-c", LOAD_ALL, self.root], check=True)

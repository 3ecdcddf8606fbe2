"""Importing this lets a script in this folder import what lies in scripts/."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

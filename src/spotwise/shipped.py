"""The files that ship beside the code: the workflow, its profiles and the sample project."""

from pathlib import Path


def bundled(name: str) -> Path:
    """The file or folder that has this name in a checkout."""
    package = Path(__file__).parent
    in_wheel = package / "bundle"
    return (in_wheel if in_wheel.is_dir() else package.parents[1]) / name

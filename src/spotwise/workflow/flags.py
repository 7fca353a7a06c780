"""Turn settings into the flags of a command."""

from collections.abc import Collection

from spotwise.settings.base import Settings


def flags(**values: object) -> list[str]:
    """`--name=value` for each value but None; a list repeats its flag.

    Name and value are one word, so a value that starts with a dash stays a value.
    """
    return [
        f"--{name.replace('_', '-')}={item}"
        for name, value in values.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    ]


def setting_flags(settings: Settings, *, without: Collection[str] = ()) -> list[str]:
    """Flags for what differs from the defaults, so that spelling one out reruns nothing."""
    return flags(**settings.model_dump(exclude_defaults=True, exclude=set(without)))

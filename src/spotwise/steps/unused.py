"""A flag that a command would ignore is an error."""

from spotwise.errors import unused_setting
from spotwise.settings.base import Settings


def refuse_flags(why: str, *groups: Settings | None) -> None:
    """Raise if any setting of `groups` differs from its default.

    Parameters
    ----------
    why
        A clause that says why none of them applies.
    groups
        The settings, or None where no flag of a group was given.
    """
    for settings in filter(None, groups):
        for name in settings.model_dump(exclude_defaults=True):
            unused_setting(f"--{name.replace('_', '-')} does not apply: {why}; remove it")

import pytest

from spotwise.cli import COMMANDS, main


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_quick_help_is_the_whole_help_and_has_an_example(call, capsys, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "100")
    main([command, "--help"])
    whole = capsys.readouterr().out
    assert f"Example: spotwise {command} " in whole
    assert call("spotwise", command, "--help").stdout == whole

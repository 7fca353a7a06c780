import pytest

from spotwise.cli import COMMANDS, main


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(capsys, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "100")
    main([command, "--help"])
    assert f"Example: spotwise {command} " in capsys.readouterr().out

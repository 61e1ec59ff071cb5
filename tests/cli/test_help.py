import pytest

from bgai.cli import COMMANDS, main


@pytest.mark.parametrize("command", [*COMMANDS, "odds hit"])
def test_help_shows_no_value_for_a_flag_and_no_doubled_brackets(command, capsys):
    assert main([*command.split(), "--help"]) == 0
    text = capsys.readouterr().out
    assert text.startswith(f"Usage: bgai {command} ")
    assert not any(oddity in text for oddity in ("<bool>", "[[", "...}"))


@pytest.mark.parametrize("group", [[], ["odds"]])
def test_a_list_of_commands_cuts_no_description_short(group, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert main([*group, "--help"]) == 0
    assert "..." not in capsys.readouterr().out.partition("Commands:")[2]

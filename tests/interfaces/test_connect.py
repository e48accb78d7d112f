import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from nightclerk.interfaces import Brain
from nightclerk.interfaces.connect import Target, connect
from nightclerk.interfaces.connect.checks import connection_checks
from nightclerk.interfaces.connect.clients import HOOKS, places
from nightclerk.schemas.errors import BadInput
from tests.support.agents import put

pytestmark = pytest.mark.usefixtures("keywords_only")

TOML = """# My settings
model = "big"   # for now

[mcp_servers.other]
command = "other"
args = [
  "a",  # first
]

# Trusted folders
[projects."/code"]
trust_level = "trusted"
"""


def link(client, vault, agent=None, project=None):
    return connect(client, vault and Target(vault.location, agent), project=project, dry_run=False)


def settings():
    return {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}


def theirs(client):
    where = places(client, None)
    hook = {"command": "notify 'nightclerk hook'"}
    table = {"théme": "dark", "mcpServers": {"other": {"command": "other"}}, "version": 1}
    table["hooks"] = {
        hook_.event: [hook if client == "cursor" else {"hooks": [hook]}] for hook_ in HOOKS[client][:2]
    }
    for path in filter(None, where):
        put(path, TOML if path.suffix == ".toml" else json.dumps(table, indent=4, ensure_ascii=False) + "\n")


@pytest.mark.parametrize("existing", [False, True])
@pytest.mark.parametrize("client", HOOKS)
def test_connecting_can_be_repeated_and_removing_restores_every_byte(client, existing, vault):
    if existing:
        theirs(client)
    before = settings()

    first = link(client, vault, agent="earlier")
    link(client, vault)
    connected = settings()

    assert "nightclerk" in first.files[0].diff and not any(b"earlier" in data for data in connected.values())
    assert link(client, vault).files == [] and settings() == connected
    [check] = connection_checks(vault)
    assert check.detail.endswith("Type /hooks there.") if client == "codex" else check.status == "ok"
    link(client, None)
    assert settings() == before


def test_the_written_hooks_run_from_any_folder_with_an_empty_environment(cli, tmp_path):
    brain = Brain(tmp_path / "it's a $vault")
    brain.init()
    assert "Restart it" in cli("connect", "claude-code", "--vault", tmp_path / "it's a $vault").stdout
    events = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]

    def fire(event, **payload):
        command, env = (
            events[event][0]["hooks"][0]["command"],
            {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)},
        )
        options = {"input": json.dumps(payload), "text": True, "env": env, "cwd": "/"}
        return subprocess.check_output(command, shell=True, **options)

    assert fire("Stop", last_assistant_message="We decided to use port 6543 for staging.") == ""
    assert "port 6543" in fire("SessionStart")


def test_codex_keeps_comments_and_keys_that_the_user_added_to_our_table(vault):
    ours = (
        '[mcp_servers.nightclerk]\n# slow disk\nstartup_timeout_sec = 30\ncommand = "x"\n\n# Trusted folders'
    )
    path = put(Path.home() / ".codex/config.toml", TOML.replace("# Trusted folders", ours))

    link("codex", vault)

    server = tomllib.loads(text := path.read_text())["mcp_servers"]["nightclerk"]
    assert server["startup_timeout_sec"] == 30 and server["args"][:3] == ["mcp", "--vault", vault.location]
    assert all(comment in text for comment in ("# My", "# for now", "# first", "# slow disk", "# Trusted"))


@pytest.mark.parametrize(
    ("client", "name", "text"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": {} // mine\n}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "x"}}'),
        ("cursor", ".cursor/hooks.json", "[]"),
        ("codex", ".codex/config.toml", "mcp_servers = 3\n"),
        ("claude-code", ".claude/settings.json", '{"permissions": {"allow": "all"}}'),
    ],
)
def test_settings_that_cannot_be_merged_are_named_and_nothing_is_written(client, name, text, vault):
    path = put(Path.home() / name, text)

    with pytest.raises(BadInput, match=f"{name} .* Nothing was changed"):
        link(client, vault)

    assert settings() == {path: text.encode()}


def test_a_linked_file_keeps_its_link_mode_mark_and_line_ends(vault, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_bytes(b'\xef\xbb\xbf{\r\n\t"a": 1\r\n}\r\n')
    real.chmod(0o640)
    (Path.home() / ".gemini").mkdir()
    (Path.home() / ".gemini/settings.json").symlink_to(real)

    link("gemini", vault)

    assert (
        real.read_bytes().startswith(b'\xef\xbb\xbf{\r\n\t"a": 1,\r\n')
        and real.stat().st_mode & 0o777 == 0o640
    )
    assert json.loads(real.read_bytes())["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] > 1000


def test_a_dry_run_and_a_project_leave_the_users_settings_alone(cli, vault):
    assert not cli.json("connect", "cursor", "--dry-run")["written"]
    link("claude-code", vault, agent="cfo", project=Path.cwd())

    assert (
        settings() == {}
        and "cfo" in json.loads(Path(".mcp.json").read_text())["mcpServers"]["nightclerk"]["args"]
    )


def test_doctor_finds_a_missing_hook_a_moved_program_and_another_vault(vault, tmp_path):
    assert "No client is connected" in connection_checks(vault)[0].detail
    for client in ("claude-code", "cursor"):
        link(client, vault)
    connect("gemini", Target(str(tmp_path), None), project=None, dry_run=False)
    shutil.rmtree(Path.home() / ".claude")
    moved = Path.home() / ".cursor/mcp.json"
    moved.write_text(moved.read_text().replace("/bin/nightclerk", "/gone/nightclerk"))

    found = {check.name: (check.status, check.detail) for check in connection_checks(vault)}

    assert found["claude-code"][0] == "problem" and "the Stop hook" in found["claude-code"][1]
    assert found["cursor"][0] == "problem" and "is gone" in found["cursor"][1]
    assert found["gemini"][0] == "note" and "another vault" in found["gemini"][1]


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        "mcp_optional_startup_grace_ms = 1\n\n[features]\ndaemon_auto_start = true\n",
        "[features]\nundo = true\n\n# Mine\n[tui]\n",
        "features.undo = true\n",
        TOML.replace("\n", "\r\n"),
    ],
)
def test_codexs_settings_are_merged_however_they_are_spelled(text, vault):
    path = Path.home() / ".codex/config.toml"
    put(path, "").write_bytes(text.encode())
    before = tomllib.loads(text)

    link("codex", vault)

    after = tomllib.loads(path.read_text())
    assert after["mcp_servers"]["nightclerk"]["args"][0] == "mcp"
    assert after["features"] == {"daemon_auto_start": False, **before.get("features", {})}
    link("codex", None)
    assert tomllib.loads(path.read_text()) == before


def test_removing_our_table_keeps_the_comments_above_the_next(vault):
    ours = '[mcp_servers.nightclerk]\ncommand = "x"\n\n# Trusted folders'
    path = put(Path.home() / ".codex/config.toml", TOML.replace("# Trusted folders", ours))

    link("codex", None)

    assert path.read_text() == TOML


def test_the_persons_own_codex_hooks_never_change_place(vault):
    link("codex", vault)
    path, mine = Path.home() / ".codex/hooks.json", {"hooks": [{"type": "command", "command": "chime"}]}
    hooks = json.loads(path.read_text())
    hooks["hooks"]["Stop"].append(mine)
    path.write_text(json.dumps(hooks))

    for target, agent in ((vault, "cfo"), (None, None), (vault, None)):
        link("codex", target, agent=agent)
        assert json.loads(path.read_text())["hooks"]["Stop"][1:] == [mine]


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini"])
def test_doctor_tells_whoever_connected_without_recall_to_connect_again(client, vault):
    link(client, vault)
    path = places(client, None).hooks
    path.write_text(path.read_text().replace("hook prompt", "hook stop"))

    [check] = connection_checks(vault)

    assert check.status == "problem"
    assert check.detail.endswith(f"hook that recalls. Run `nightclerk connect {client}`.")
    link(client, vault)
    assert path.read_text().count("hook prompt") == 1


def test_gemini_is_connected_in_the_home_that_it_is_given(vault, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "elsewhere"))

    assert [file.path for file in link("gemini", vault).files] == [
        str(tmp_path / "elsewhere/.gemini/settings.json")
    ]

import json
import subprocess

from nightclerk.brain.search import Index


def test_while_up_runs_a_search_loads_no_index_and_misses_no_edit(cli, write, endpoint):
    ports = {f"NIGHTCLERK_TEMPORAL__{name}": "0" for name in ("PORT", "HTTP_PORT", "UI_PORT")}
    with cli.start("up", "--json", env=ports, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as up:
        try:
            assert "temporal" in json.loads(up.stdout.readline())
            for bird in ("Gannets", "Puffins"):
                write("Notes/Sea.md", f"{bird} dive.")
                done = cli("search", "dive", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
                assert json.loads(done.stdout)["hits"][0]["text"] == f"{bird} dive."
                assert "typer" in done.stderr
                assert "lancedb" not in done.stderr
                assert "numpy" not in done.stderr
        finally:
            up.terminate()


def test_several_processes_index_and_search_at_once(cli, vault, write, endpoint):
    for number in range(40):
        write(f"Notes/N{number}.md", f"Parcel P{number}00 has arrived.")
    commands = [("index",), ("search", "P700"), ("index", "--rebuild")]

    running = [cli.start(*command, "--json", stdout=subprocess.PIPE) for command in commands]
    answers = [json.loads(process.communicate()[0]) for process in running]

    assert [process.returncode for process in running] == [0, 0, 0]
    assert answers[1]["hits"][0]["path"] == "Notes/N7.md"
    assert len(Index(vault).search("parcel", limit=100).hits) == 40

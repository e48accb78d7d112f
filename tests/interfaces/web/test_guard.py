import http.client
import logging
import re

import pytest

from nightclerk.brain.vault.captures import inbox
from nightclerk.interfaces.web.app import ROUTES
from tests.interfaces.web.serving import parsed, served, words
from tests.support.data import ROOT


def test_every_route_needs_the_token(site):
    for name in ROUTES:
        method, route = name.split()
        for token in ("", "?token=", f"?token={site.token[:-1]}", "?token=%C3%A9"):
            refused = site.without_cookies(route.replace("{", "").replace("}", "") + token, method)
            assert refused.status_code == 401, name
            assert "set-cookie" not in refused.headers
            assert site.token not in refused.text
    assert "nightclerk status" in words(parsed(refused, 401))


def test_the_token_in_a_query_is_enough_and_becomes_a_cookie(site, vault):
    response = site.without_cookies(f"/?token={site.token}")
    assert "This morning" in words(parsed(response), "//h1")
    assert site.token not in response.text
    cookie = response.headers["set-cookie"]
    assert cookie.startswith(f"nightclerk-{site.origin.rpartition(':')[2]}=")
    assert "HttpOnly" in cookie
    assert "SameSite=Strict" in cookie

    sent = site.without_cookies(f"/capture?token={site.token}", "POST", data={"text": "Tea is at four."})
    assert site.without_cookies(sent.headers["location"]).status_code == 200
    assert len(inbox.entries(vault)) == 1


def test_the_cookie_is_kept_from_other_servers_and_is_useless_alone(site):
    [cookie] = site.client.cookies.jar
    for route in ("/", "/note/Conventions.md", "/static/page.js"):
        assert "cookie" not in site.client.build_request("GET", f"http://127.0.0.1:9{route}").headers
    refused = site.without_cookies("/search", headers={"cookie": f"{cookie.name}={cookie.value}"})
    assert refused.status_code == 401
    assert cookie.path not in refused.text
    assert site.without_cookies(f"{cookie.path}search").status_code == 401
    assert site.without_cookies(f"/search?token={cookie.value}").status_code == 401


def test_every_address_in_a_page_is_below_the_cookies_path(morning):
    [cookie] = morning.client.cookies.jar
    for route in ("/", "/review", "/search?q=billing", "/figures", "/history", "/health", "/capture"):
        found = re.findall(r'(?:href|src|action)="(/[^"]*)', morning.client.get(route).text)
        assert [one for one in found if not one.startswith((cookie.path, "/static/"))] == []


def test_each_server_has_its_own_token(site, vault):
    with served(vault) as other:
        assert other.without_cookies(f"/?token={site.token}").status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "notes.example"},
        {"host": "127.0.0.1.notes.example"},
        {"origin": "https://notes.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"origin": "null", "sec-fetch-site": "same-site"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ],
)
def test_another_host_or_site_is_refused_even_with_the_token(site, vault, headers):
    response = site.client.post(f"/capture?token={site.token}", data={"text": "Planted."}, headers=headers)
    assert response.status_code == 403
    assert "set-cookie" not in response.headers
    assert inbox.entries(vault) == []


def test_another_site_may_link_here_but_not_load_from_here(site):
    def status(kind):
        return site.client.get(
            "/", headers={"sec-fetch-site": "same-site", "sec-fetch-dest": kind}
        ).status_code

    assert [status(kind) for kind in ("document", "image", "iframe", "empty")] == [200, 403, 403, 403]
    assert site.client.get("/", headers={"host": "localhost:9000"}).status_code == 200


def test_every_answer_carries_a_strict_policy(site):
    for response in (site.client.get("/"), site.client.get("/nowhere"), site.without_cookies("/")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert not any(loose in policy for loose in ("unsafe", "http", "*", "data:"))
        assert response.headers["referrer-policy"] == "no-referrer"
        assert response.headers["x-content-type-options"] == "nosniff"


def test_a_get_changes_nothing(site, brain):
    change = brain.write("Notes/Tea.md", "Tea is at four.\n").change
    for route in (f"/undo/{change}", "/review/any?choice=1", "/route", "/drop", "/lint?fix=1", "/dismiss"):
        site.page(route, 405)
    site.page("/capture", text="Planted.")
    assert [found.id for found in brain.history().changes] == [change]
    assert brain.status().inbox == 0


def test_only_the_vaults_own_files_are_served(site, folder, tmp_path):
    (tmp_path / "outside.md").write_text("kept from the page")
    (folder / ".obsidian").mkdir()
    (folder / ".obsidian/hidden.md").write_text("kept from the page")
    (folder / "out.md").symlink_to(tmp_path / "outside.md")
    (folder / "in.md").symlink_to(folder / ".obsidian/hidden.md")
    (folder / "settings.md").symlink_to(folder / "nightclerk.toml")
    names = ["nightclerk.toml", "settings.md", ".obsidian/hidden.md", "in.md", "out.md", "..%2Foutside.md"]
    for name in (*names, str(tmp_path / "outside.md"), "Notes", "a%00b", "x" * 400):
        for route in ("file", "note"):
            response = site.client.get(f"/{route}/{name}")
            assert response.status_code in (400, 404), (route, name)
            assert "kept from the page" not in response.text
    assert site.client.get("/static/..%2Fguard.py").status_code == 404


def test_an_attachment_is_never_served_as_something_that_runs(site, folder):
    kinds = {
        "a.svg": "text/plain",
        "a.HTML": "text/plain",
        "a.js": "application/octet-stream",
        "a.png": "image/png",
    }
    for name, kind in kinds.items():
        (folder / name).write_text("<script>1</script>")
        response = site.client.get(f"/file/{name}")
        assert response.headers["content-type"].startswith(kind)
        assert response.text == "<script>1</script>"
        assert "sandbox" in response.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("route", "size", "limit"), [("/drop", 501_000_000, "500 MB"), ("/capture", 5_000_000, "4 MB")]
)
def test_too_much_is_refused_before_it_is_read(site, route, size, limit):
    connection = http.client.HTTPConnection(site.origin.removeprefix("http://"), timeout=30)
    connection.request("POST", f"{route}?token={site.token}", headers={"content-length": str(size)})
    response = connection.getresponse()
    assert response.status == 413
    assert limit in response.read().decode()
    connection.close()
    assert site.client.post(route, content=iter([b"text=unmeasured"])).status_code == 411


def test_no_query_is_logged(site, caplog):
    with caplog.at_level(logging.DEBUG), caplog.at_level(logging.CRITICAL, logger="httpx"):
        site.page("/search", q="private-words", token=site.token)
    assert site.token not in caplog.text
    assert "private-words" not in caplog.text


def test_the_manual_lists_every_route():
    manual = (ROOT / "docs/interfaces.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`((?:GET|POST) /[^`]*)`", manual))
    assert listed == {name.replace("{path:path}", "PATH").replace("{id}", "ID") for name in ROUTES}

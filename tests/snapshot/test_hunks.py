from tests.snapshot.made_up import Secrets
from tests.snapshot.support import Snapshot
from tests.traces import Trace
from tests.web.pages.reader import Reader, texts


def test_what_a_write_overwrote_is_redacted_and_still_shown(tmp_path):
    secrets = Secrets(18)
    token, password, key = secrets.token(), secrets.password(), [secrets.run(64) for _ in range(5)]
    fence = "-----{} RSA PRIVATE " + "KEY-----"
    before = [f"TOKEN={token}", f"DB_PASSWORD={password}", fence.format("BEGIN"), *key, fence.format("END")]
    trace = Trace().ask("go").write_file("/home/mallory/app/.env", "DEBUG=1\n", "\n".join(before))
    snapshot = Snapshot.of(tmp_path, trace)
    assert not any(map(snapshot.holds, [token, password, "mallory", *key]))
    assert snapshot.rows("SELECT added, removed FROM edits") == [{"added": 1, "removed": 9}]
    item_id = snapshot.value("SELECT item_id FROM edits")
    page = Reader(snapshot.path).open(f"/item/{item_id}")
    assert (texts(page, "del")[0][:6], texts(page, "ins")) == ("TOKEN=", ["DEBUG=1"])

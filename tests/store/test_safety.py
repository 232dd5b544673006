import random
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from onefold import Store, StoreError
from onefold.progress import listening
from onefold.store.database import Database

ADDER = """
import sys, time, onefold
with onefold.Store(sys.argv[1]) as store:
    store.match({"city": "Ely"})
    print(flush=True)
    start = time.perf_counter()
    store.add(sys.argv[2], source="crm")
print(time.perf_counter() - start)
"""


def test_a_kill_leaves_all_of_the_batch_or_none(loaded, loaded_file, people, tmp_path):
    people.tail(600).write_csv(batch := tmp_path / "more.csv")

    def attempt(name, delay):
        path = shutil.copy(loaded_file, tmp_path / f"{name}.db")
        with subprocess.Popen([sys.executable, "-c", ADDER, path, batch], stdout=subprocess.PIPE) as adder:
            adder.stdout.readline()
            if delay:
                time.sleep(delay)
                adder.kill()
            said = adder.stdout.read()
        return said, Store(path)

    took, whole = attempt("whole", None)
    dice = random.Random(0)
    for turn in range(4):
        with attempt(turn, dice.uniform(0.4, 1) * float(took))[1] as store:
            assert store.export().equals(loaded.export()) or store.export().equals(whole.export())
            store.add(batch, source="crm")
            assert store.export().equals(whole.export())
    whole.close()


@pytest.mark.skipif(sys.platform == "win32", reason="no limit on the size of files")
def test_a_full_disk_leaves_the_store_as_it_was(loaded, people, tmp_path):
    people.tail(600).write_csv(batch := tmp_path / "more.csv")
    before = loaded.export()
    limited = "from resource import *; setrlimit(RLIMIT_FSIZE, (70_000,) * 2); "
    limited += "import onefold.cli; onefold.cli.main()"
    arguments = ["store", "add", loaded.path, batch, "--source", "crm"]
    done = subprocess.run([sys.executable, "-c", limited, *arguments], capture_output=True, text=True)
    assert done.returncode == 2 and "Make room" in done.stderr
    assert loaded.export().equals(before) and loaded.add(batch, source="crm").added == 600


def test_during_a_write_readers_work_and_a_writer_is_told(loaded, halves):
    seen = []

    def meanwhile(step, _):
        if step == "Storing rows":
            with Store(loaded.path, wait=0) as other, listening(lambda *_: None):
                seen.append((other.export().height, other.match(halves[0]).entity_id))
                with pytest.raises(StoreError, match="Another program is writing"):
                    other.add([halves[1]], source="crm")

    with listening(meanwhile):
        loaded.add([halves[0]], source="crm")
    assert seen == [(2400, None)] and len(loaded) == 2401


def test_writers_take_turns_also_on_a_new_file(empty, people):
    with ThreadPoolExecutor(3) as pool:
        changes = list(
            pool.map(lambda batch: empty.add(batch, id="customer_id"), people.head(60).iter_slices(20))
        )
    assert sorted(change.number for change in changes) == [1, 2, 3] and len(empty) == 60


def test_a_snapshot_does_not_see_later_changes(loaded, halves):
    with loaded.snapshot() as change:
        loaded.add(halves, source="crm")
        assert (change, len(loaded)) == (1, 2400)
    assert len(loaded) == 2403


def test_an_erasure_that_a_reader_holds_up_is_finished_later(loaded, halves):
    loaded.add(halves, source="crm")
    with Store(loaded.path, wait=0) as other:
        with loaded.snapshot():
            assert "may still be in its file" in str(other.remove("x1", "x2", "x3"))
        assert not other.remove().notes
    assert not any(b"Ottilie" in path.read_bytes() for path in loaded.path.parent.iterdir())


def test_other_files_are_refused_and_left_alone(tmp_path, halves):
    (text := tmp_path / "people.csv").write_text("name\n" + "Ann\n" * 99)
    with closing(sqlite3.connect(theirs := tmp_path / "theirs.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    for path in (text, theirs):
        before = path.read_bytes()
        with pytest.raises(StoreError, match="not a onefold store"):
            Store(path).add(halves)
        with pytest.raises(StoreError, match="not a onefold store"), Database(path, 0).writing():
            pass
        assert path.read_bytes() == before
    with pytest.raises(StoreError, match="There is no store"):
        Store(tmp_path / "typo.db").export()
    assert not (tmp_path / "typo.db").exists()


def test_a_newer_format_is_refused(loaded):
    with closing(sqlite3.connect(loaded.path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="Upgrade"):
        Store(loaded.path)

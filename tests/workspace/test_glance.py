import os
import time

from hdrd.workspace.glance import Glance, by_folder
from hdrd.workspace.stamps import stamp_at


def test_a_folders_stamp_stands_for_the_names_that_it_lacks(tmp_path):
    (folder := tmp_path / "folder").mkdir()
    (file := tmp_path / "file").touch()
    expected = {str(file): stamp_at(file), **dict.fromkeys(f"{folder}/{name}" for name in "abc")}
    time.sleep(0.06 if os.stat(folder).st_ctime % 1 else 2.1)
    short = by_folder(expected)
    assert (len(short), Glance(short).holds()) == (2, True)
    (folder / "b").symlink_to("nowhere")
    assert not (Glance(short).holds() or Glance(expected).holds() or Glance(by_folder(expected)).holds())
